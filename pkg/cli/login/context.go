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
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const program = "kubectl-roster"

// profileFlags name a login. They are all that the kubeconfig holds of one: its secrets are in the cache.
type profileFlags struct {
	url, user, member, caFile, idTokenFile string
	browser, paste                         bool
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
	flags.StringVar(&f.member, "member", "", "The member cluster that the token is for, if not the service's own")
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
		URL: serviceURL, User: f.user, Member: f.member, CAFile: f.caFile, CacheDir: filepath.Join(home, ".kube", "cache", "roster"), Now: env.Now,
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
	profile, err := currentTokenProfile(env)
	return profile.Login(), err
}

// currentTokenProfile is currentProfile with the context's member cluster, if it is for one.
func currentTokenProfile(env *cli.Env) (client.Profile, error) {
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
	name := "roster:" + profile.User + "@" + strings.TrimPrefix(profile.URL, "https://")
	if profile.Member != "" {
		name += "/" + profile.Member
	}
	return name
}

// contextsOf returns the names of the contexts that use a login, whatever the person has called them.
func contextsOf(config *clientcmdapi.Config, profile client.Profile) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config.Contexts)), func(name string) bool { return config.Contexts[name].AuthInfo != entryName(profile) })
}

// suggestNamespace fills in a context's namespace if it has none. "default" is left out, which means the
// same to kubectl, so that a later grant can still supply one.
func suggestNamespace(context *clientcmdapi.Context, namespace string) {
	if context.Namespace == "" && namespace != metav1.NamespaceDefault {
		context.Namespace = namespace
	}
}

// mergeUser writes the entry that runs the plugin for a profile's tokens.
func mergeUser(config *clientcmdapi.Config, profile client.Profile) error {
	command, err := pluginPath()
	if err != nil {
		return err
	}
	args := append([]string{tokenName, "--url=" + profile.URL}, identityArgs(profile)...)
	if profile.Member != "" {
		args = append(args, "--member="+profile.Member)
	}
	auth := &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         command,
		Args:            args,
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		InstallHint:     "This context needs Roster's plugin, " + program + ". Install it, and run: " + loginLine(profile),
	}}
	if old := config.AuthInfos[entryName(profile)]; old != nil {
		auth.LocationOfOrigin = old.LocationOfOrigin
	}
	config.AuthInfos[entryName(profile)] = auth
	return nil
}

// mergeCluster adds a cluster's entry unless it is there, and returns its name.
func mergeCluster(config *clientcmdapi.Config, profile client.Profile, cluster kubeconfig.Cluster) string {
	name := "roster:" + strings.TrimPrefix(profile.URL, "https://") + "/" + cluster.Name()
	if config.Clusters[name] == nil {
		config.Clusters[name] = cluster.Entry()
	}
	return name
}

// mergeContext adds the login to the kubeconfig and makes it current. It returns that context's name, and
// those of the member clusters'. A cluster or context that is already there keeps what the person has set
// on it, such as a name, a proxy or a namespace.
func mergeContext(env *cli.Env, profile client.Profile, session protocol.Session) (name string, members []string, err error) {
	files := configFiles(env)
	config, err := files.GetStartingConfig()
	if err != nil {
		return "", nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	if err := mergeUser(config, profile); err != nil {
		return "", nil, err
	}
	name = entryName(profile)
	if existing := contextsOf(config, profile); slices.Contains(existing, config.CurrentContext) {
		name = config.CurrentContext
	} else if len(existing) > 0 && !slices.Contains(existing, name) {
		name = existing[0]
	}
	context := cmp.Or(config.Contexts[name], &clientcmdapi.Context{})
	context.Cluster, context.AuthInfo = mergeCluster(config, profile, session.Cluster), entryName(profile)
	suggestNamespace(context, session.DefaultNamespace)
	config.Contexts[name], config.CurrentContext = context, name
	if members, err = mergeMembers(config, profile, session.Members); err != nil {
		return "", nil, err
	}
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return "", nil, fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return name, members, nil
}

// catchUp gives a namespace to someone who logged in before their first grant, and a context for each member
// cluster that they have gained. It is a convenience, so any failure leaves things as they are.
func catchUp(ctx context.Context, env *cli.Env, profile client.Profile, service *client.Client, ticket string, hub bool) {
	files := configFiles(env)
	config, err := files.GetStartingConfig()
	// A kubeconfig that does not have this login is not the one that kubectl was given.
	if err != nil || config.AuthInfos[entryName(profile)] == nil {
		return
	}
	lacksNamespace := slices.ContainsFunc(contextsOf(config, profile), func(name string) bool { return config.Contexts[name].Namespace == "" })
	if !hub && !lacksNamespace {
		return
	}
	session, err := service.Describe(ctx, ticket)
	if err != nil {
		return
	}
	// It is read again, so that nothing written while the service answered is undone.
	if config, err = files.GetStartingConfig(); err != nil {
		return
	}
	before := config.DeepCopy()
	for _, name := range contextsOf(config, profile) {
		suggestNamespace(config.Contexts[name], session.DefaultNamespace)
	}
	if _, err := mergeMembers(config, profile, session.Members); err != nil || equality.Semantic.DeepEqual(before.Contexts, config.Contexts) {
		return
	}
	if clientcmd.ModifyConfig(files, *config, false) != nil {
		return
	}
	if lacksNamespace && session.DefaultNamespace != metav1.NamespaceDefault {
		env.Notef("From the next command on, your namespace is %s.", session.DefaultNamespace)
	}
	if added := newContexts(before, config); len(added) > 0 {
		env.Notef("You have new contexts: %s.", strings.Join(added, ", "))
	}
}
