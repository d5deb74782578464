//go:build tools

package manual

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// terminal is a reader's shell, with kubectl pointed at a cluster. Its variables, functions and current
// folder last from one example to the next.
type terminal struct {
	*testing.T
	cluster *harness.Cluster
	manual  manual
	// home is also where the shell starts. It stands in for the top of a clone.
	home string
	// replacements are pairs: what a page says, and what this reader would type in its place.
	replacements []string
}

// newTerminal has no plugin until a page builds one, or withPlugin is called.
func (m manual) newTerminal(t *testing.T, cluster *harness.Cluster) *terminal {
	sh, root := &terminal{T: t, cluster: cluster, manual: m, home: t.TempDir()}, controlplane.Root()
	home, err := os.UserHomeDir()
	harness.Must(t, err)
	cache, err := os.UserCacheDir()
	harness.Must(t, err)
	harness.Must(t, os.Symlink(filepath.Join(root, "artifacts"), sh.path("artifacts")))
	harness.Must(t, os.Symlink(cache, sh.path(".cache")))
	// make runs in the checkout, where Go's caches are warm, but leaves what it builds here.
	sh.write(".state", fmt.Sprintf(`export HOME=%[1]q PATH=%[2]q MAKEFLAGS= ARGS=
cd
make() { HOME=%[3]q command make --no-print-directory -C %[4]q BIN=%[1]q/bin DIST=%[1]q/dist "$@"; }
`, sh.home, cluster.Tools+":"+filepath.Join(cache, "roster", "tools", "bin")+":"+os.Getenv("PATH"), home, root))
	return sh
}

func (sh *terminal) withPlugin() *terminal {
	sh.do(fmt.Sprintf(`PATH=%q:$PATH`, filepath.Join(controlplane.Root(), "bin", "dev")))
	return sh
}

// addContext lets the terminal reach another cluster, as its administrator.
func (sh *terminal) addContext(name string, other *harness.Cluster) {
	config, err := clientcmd.LoadFromFile(sh.cluster.Kubeconfig)
	harness.Must(sh, err)
	config.Clusters[name] = &clientcmdapi.Cluster{Server: other.Config.Host, CertificateAuthorityData: other.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: other.Config.BearerToken}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	harness.Must(sh, clientcmd.WriteToFile(*config, sh.path("kubeconfig")))
	sh.do("KUBECONFIG=~/kubeconfig")
}

// as returns the terminal of a User who has been handed a kubeconfig.
func (sh *terminal) as(name string) *terminal {
	theirs := sh.manual.newTerminal(sh.T, sh.cluster).withPlugin()
	theirs.do("kubectl roster kubeconfig " + name + " > kubeconfig; KUBECONFIG=~/kubeconfig")
	return theirs
}

func (sh *terminal) path(name string) string { return filepath.Join(sh.home, name) }

func (sh *terminal) write(name, content string) {
	harness.Must(sh, os.WriteFile(sh.path(name), []byte(content), 0o700))
}

func (sh *terminal) replace(written, typed string) {
	sh.replacements = append(sh.replacements, written, typed)
}

func (sh *terminal) typed(text string) string {
	return strings.NewReplacer(sh.replacements...).Replace(text)
}

// follow runs in order those of the pages' examples that have not run yet, and returns what they printed.
func (sh *terminal) follow(names ...string) (printed string) {
	sh.Helper()
	for _, name := range names {
		for e := sh.take(name, ""); e != nil; e = sh.take(name, "") {
			printed += sh.spawn(e).wait()
		}
	}
	return printed
}

// start begins the page's first example that has the text and has not run yet.
func (sh *terminal) start(name, text string) *job {
	sh.Helper()
	e := sh.take(name, text)
	if e == nil {
		sh.Fatalf("%s has no further example with %q", name, text)
	}
	return sh.spawn(e)
}

func (sh *terminal) run(name, text string) string {
	sh.Helper()
	return sh.start(name, text).wait()
}

// do runs commands that are on no page, to set the scene or to check it.
func (sh *terminal) do(script string) string {
	sh.Helper()
	return sh.spawn(&example{script: script}).wait()
}

func (sh *terminal) take(name, text string) *example {
	sh.Helper()
	if sh.manual[name] == nil {
		sh.Fatalf("there is no page %s", name)
	}
	for _, e := range sh.manual[name].examples {
		if strings.Contains(e.script, text) && e.run.CompareAndSwap(false, true) {
			return e
		}
	}
	return nil
}

var (
	// A command with the comment "fails" must exit with 1.
	failing = regexp.MustCompile(`(?m)^(.*?) +# fails\b.*`)
	urlHost = regexp.MustCompile(`https?://([\w.-]+)`)
)

func (sh *terminal) spawn(e *example) *job {
	sh.Helper()
	script := sh.typed(e.script)
	for _, url := range urlHost.FindAllStringSubmatch(script, -1) {
		if url[1] != "localhost" && url[1] != "127.0.0.1" {
			sh.Fatalf("replace %s with a server on loopback in:\n%s", url[0], script)
		}
	}
	program := fmt.Sprintf("source %[1]q\nset -a\n%[2]s\n{ export -p; declare -f; printf 'cd %%q' \"$PWD\"; } >%[1]q",
		sh.path(".state"), failing.ReplaceAllString(script, "$1 && exit 1 || [ $$? = 1 ]"))
	// The context would end the shell alone, before interrupt could end its children.
	cmd := sh.cluster.Command(context.WithoutCancel(sh.Context()), "bash", "-euo", "pipefail", "-c", program)
	input, err := cmd.StdinPipe()
	harness.Must(sh, err)
	process, err := controlplane.StartProcess(cmd, filepath.Join(sh.TempDir(), "output"))
	harness.Must(sh, err)
	j := &job{sh: sh, example: e, process: process, input: input}
	sh.Cleanup(j.interrupt)
	return j
}
