package login

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const program = "kubectl-roster"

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
