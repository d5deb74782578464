package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
type profileFlags struct {
	url, user, caFile, idTokenFile string
	browser, paste                 bool
}

func (f *profileFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.user, "username", "", "Who to sign in as")
	flags.StringVar(&f.caFile, "certificate-authority", "", "A PEM file with the login service's CA, if it is a private one")
	flags.BoolVar(&f.browser, "browser", false, "Sign in with a browser, where passkeys and providers work too")
	flags.BoolVar(&f.paste, "paste", false, "Like --browser, for one on another machine: print a link, and ask for a code. It is the default over SSH")
	flags.StringVar(&f.idTokenFile, "id-token-file", "", "For a job: a file with the JWT from its CI service. It needs --username")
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
	return client.Profile{
		URL: serviceURL, User: f.user, CAFile: f.caFile, CacheDir: filepath.Join(home, ".kube", "cache", "roster"), Now: env.Now,
		Browser: f.browser || f.paste, Paste: f.paste, IDTokenFile: f.idTokenFile,
	}, nil
}

// identityArgs are the flags that login and token share.
func identityArgs(profile client.Profile) []string {
	args := []string{"--username=" + profile.User}
	if profile.CAFile != "" {
		args = append(args, "--certificate-authority="+profile.CAFile)
	}
	switch {
	case profile.IDTokenFile != "":
		args = append(args, "--id-token-file="+profile.IDTokenFile)
	case profile.Paste:
		args = append(args, "--paste")
	case profile.Browser:
		args = append(args, "--browser")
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

// pluginPath is absolute, since a desktop program's PATH is not the shell's. The path on the PATH is
// preferred: it is often a link that survives upgrades.
func pluginPath() (string, error) {
	if found, err := exec.LookPath(program); err == nil {
		return filepath.Abs(found)
	}
	return os.Executable()
}

// entryName has the host that TLS proved, so whatever a service answers, it reaches only its own entries.
func entryName(profile client.Profile) string {
	return "roster:" + profile.User + "@" + strings.TrimPrefix(profile.URL, "https://")
}

// contextsOf returns the names of the contexts that use a login, whatever the person has called them.
func contextsOf(config *clientcmdapi.Config, profile client.Profile) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config.Contexts)), func(name string) bool { return config.Contexts[name].AuthInfo != entryName(profile) })
}

// suggestNamespace fills in a context's namespace if it has none. "default" is left out, which means the
// same to kubectl, so that a later grant can still supply one.
func suggestNamespace(context *clientcmdapi.Context, session protocol.Session) {
	if context.Namespace == "" && session.DefaultNamespace != metav1.NamespaceDefault {
		context.Namespace = session.DefaultNamespace
	}
}

// mergeContext adds the login to the kubeconfig and makes it current. A cluster or context that is
// already there keeps what the person has set on it, such as a name, a proxy or a namespace.
func mergeContext(env *cli.Env, profile client.Profile, session protocol.Session) (string, error) {
	command, err := pluginPath()
	if err != nil {
		return "", err
	}
	auth := &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         command,
		Args:            append([]string{tokenName, "--url=" + profile.URL}, identityArgs(profile)...),
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		InstallHint:     "This context needs Roster's plugin, " + program + ". Install it, and run: " + loginLine(profile),
	}}

	files := configFiles(env)
	config, err := files.GetStartingConfig()
	if err != nil {
		return "", fmt.Errorf("loading the kubeconfig: %w", err)
	}
	user, cluster := entryName(profile), "roster:"+strings.TrimPrefix(profile.URL, "https://")+"/"+session.Cluster.Name()
	if config.Clusters[cluster] == nil {
		config.Clusters[cluster] = session.Cluster.Entry()
	}
	if old := config.AuthInfos[user]; old != nil {
		auth.LocationOfOrigin = old.LocationOfOrigin
	}
	name := user
	if existing := contextsOf(config, profile); slices.Contains(existing, config.CurrentContext) {
		name = config.CurrentContext
	} else if len(existing) > 0 && !slices.Contains(existing, name) {
		name = existing[0]
	}
	context := cmp.Or(config.Contexts[name], &clientcmdapi.Context{})
	context.Cluster, context.AuthInfo = cluster, user
	suggestNamespace(context, session)
	config.AuthInfos[user], config.Contexts[name], config.CurrentContext = auth, context, name
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return "", fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return name, nil
}

// catchUpNamespace gives a namespace to someone who logged in before their first grant. It is a
// convenience, so any failure leaves things as they are.
func catchUpNamespace(ctx context.Context, env *cli.Env, profile client.Profile, service *client.Client, ticket string) {
	files := configFiles(env)
	config, err := files.GetStartingConfig()
	if err != nil || !slices.ContainsFunc(contextsOf(config, profile), func(name string) bool { return config.Contexts[name].Namespace == "" }) {
		return
	}
	session, err := service.Describe(ctx, ticket)
	if err != nil || session.DefaultNamespace == metav1.NamespaceDefault {
		return
	}
	// It is read again, so that nothing written while the service answered is undone.
	if config, err = files.GetStartingConfig(); err != nil {
		return
	}
	for _, name := range contextsOf(config, profile) {
		suggestNamespace(config.Contexts[name], session)
	}
	if clientcmd.ModifyConfig(files, *config, false) == nil {
		env.Notef("From the next command on, your namespace is %s.", session.DefaultNamespace)
	}
}
