package login

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const program = "kubectl-roster"

// profileFlags name a login. They are all that the kubeconfig holds of one: its secrets are in the cache.
type profileFlags struct{ url, user, caFile string }

func (f *profileFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.user, "username", "", "Who to sign in as")
	flags.StringVar(&f.caFile, "certificate-authority", "", "A PEM file with the login service's CA, if it is a private one")
}

func (f *profileFlags) addWithURL(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "url", "", "The login service's URL")
	f.add(flags)
}

func (f *profileFlags) profile(env *cli.Env) (client.Profile, error) {
	serviceURL, err := invite.ServiceURL(f.url)
	if err != nil {
		return client.Profile{}, cli.Usagef("%w", err)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return client.Profile{}, fmt.Errorf("finding the session cache: %w", err)
	}
	// Not kubectl's --cache-dir, which holds nothing secret and so may be shared.
	return client.Profile{URL: serviceURL, User: f.user, CAFile: f.caFile, CacheDir: filepath.Join(home, ".kube", "cache", "roster"), Now: env.Now}, nil
}

// identityArgs are the flags that login and token share.
func identityArgs(profile client.Profile) []string {
	args := []string{"--username=" + profile.User}
	if profile.CAFile != "" {
		args = append(args, "--certificate-authority="+profile.CAFile)
	}
	return args
}

var plainWord = regexp.MustCompile(`^[-\w./:=@]+$`)

// loginLine returns the command that logs in again, fit to paste into a shell.
func loginLine(profile client.Profile) string {
	words := append([]string{"kubectl", "roster", "login", profile.URL}, identityArgs(profile)...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func explain(profile client.Profile, err error) error {
	if errors.Is(err, client.ErrNoSession) {
		return fmt.Errorf("your session has ended; run: %s", loginLine(profile))
	}
	return err
}

// currentProfile reads a login back from the context that mergeContext wrote.
func currentProfile(env *cli.Env) (client.Profile, error) {
	config, err := configFiles(env).GetStartingConfig()
	if err != nil {
		return client.Profile{}, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	name := cmp.Or(*env.Flags.Context, config.CurrentContext)
	if context := config.Contexts[name]; context != nil {
		if auth := config.AuthInfos[context.AuthInfo]; auth != nil && auth.Exec != nil && len(auth.Exec.Args) > 0 && auth.Exec.Args[0] == tokenName {
			var found profileFlags
			flags := pflag.NewFlagSet(tokenName, pflag.ContinueOnError)
			flags.SetOutput(io.Discard)
			if found.addWithURL(flags); flags.Parse(auth.Exec.Args) == nil && found.url != "" && found.user != "" {
				return found.profile(env)
			}
		}
	}
	return client.Profile{}, fmt.Errorf("the context %q is not a Roster login; pick one with --context, or run: kubectl roster login URL", name)
}

func configFiles(env *cli.Env) *clientcmd.PathOptions {
	files := clientcmd.NewDefaultPathOptions()
	files.LoadingRules.ExplicitPath = *env.Flags.KubeConfig
	return files
}

// mergeContext adds the login to the kubeconfig and makes it current. A cluster or context that is
// already there keeps what the person has set on it, such as a proxy or a namespace.
func mergeContext(env *cli.Env, profile client.Profile, session protocol.Session) (string, error) {
	// Calling the plugin itself saves starting a second kubectl, and its bare name survives upgrades.
	command := program
	if _, err := exec.LookPath(program); err != nil {
		if command, err = os.Executable(); err != nil {
			return "", err
		}
	}
	auth := &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         command,
		Args:            append([]string{tokenName, "--url=" + profile.URL}, identityArgs(profile)...),
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		InstallHint:     "This context needs Roster's plugin, " + program + ", on your PATH.",
	}}

	files := configFiles(env)
	config, err := files.GetStartingConfig()
	if err != nil {
		return "", fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// Every name has the host that TLS proved, so whatever a service answers, it reaches only its own entries.
	host := strings.TrimPrefix(profile.URL, "https://")
	name, cluster := "roster:"+profile.User+"@"+host, "roster:"+host+"/"+session.Cluster.Name()
	if config.Clusters[cluster] == nil {
		config.Clusters[cluster] = session.Cluster.Entry()
	}
	if old := config.AuthInfos[name]; old != nil {
		auth.LocationOfOrigin = old.LocationOfOrigin
	}
	context := cmp.Or(config.Contexts[name], &clientcmdapi.Context{Namespace: session.DefaultNamespace})
	context.Cluster, context.AuthInfo = cluster, name
	config.AuthInfos[name], config.Contexts[name], config.CurrentContext = auth, context, name
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return "", fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return name, nil
}
