//go:build tools

package install

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

func TestReleaseAndCloneWorkOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	helm, c, dir := tool(t, "helm"), emptyCluster(t), t.TempDir()
	const version = "v1.2.3"

	// A repository of the working tree, so that what is tested is what would be committed.
	origin, clone := filepath.Join(dir, "origin.git"), filepath.Join(dir, "roster")
	git := []string{"--git-dir=" + origin, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}
	c.exec(t, "git", "init", "--bare", origin)
	c.exec(t, "git", append(git, "add", "--all")...)
	c.exec(t, "git", append(git, "commit", "--no-verify", "-m", "Test")...)
	c.exec(t, "git", append(git, "update-ref", "refs/tags/"+version, "HEAD")...)
	c.exec(t, "git", "clone", "file://"+origin, clone)

	t.Run("clone", func(t *testing.T) {
		c.exec(t, "make", "-C", clone, "build", "install")
		c.useInstalled(t, filepath.Join(clone, "bin"), version)
	})

	t.Run("archives", func(t *testing.T) {
		c, bin, release := emptyCluster(t), t.TempDir(), filepath.Join(clone, "dist", version)
		c.refuses(t, "VERSION=v0.1.0", "make", "-C", clone, "release", "IMG="+image, "VERSION=abc123")
		// Without -trimpath, Go's build cache already has every dependency.
		c.exec(t, "make", "-C", clone, "release", "IMG="+image, "PLATFORMS=linux/"+runtime.GOARCH, "RELEASE_FLAGS=", "RELEASE_URL=https://example.com/r/")
		contains(t, c.exec(t, "env", "-C", release, "sha256sum", "--check", "checksums.txt"), "install.yaml: OK", "roster-1.2.3.tgz: OK")
		suffix := "roster_" + version + "_linux_" + runtime.GOARCH + ".tar.gz"
		for _, archive := range []string{suffix, "kubectl-" + suffix} {
			c.exec(t, "tar", "-xzf", filepath.Join(release, archive), "-C", bin)
		}

		var krew struct {
			Spec struct {
				Platforms []struct{ URI, SHA256, Bin string }
			}
		}
		harness.Must(t, yaml.Unmarshal([]byte(read(t, release, "roster.yaml")), &krew))
		want := fmt.Sprintf("[{https://example.com/r/kubectl-%s %x kubectl-roster}]", suffix, sha256.Sum256([]byte(read(t, release, "kubectl-"+suffix))))
		if got := fmt.Sprint(krew.Spec.Platforms); got != want {
			t.Errorf("the krew manifest has %s, want %s", got, want)
		}
		contains(t, c.exec(t, helm, "template", "roster", filepath.Join(release, "roster-1.2.3.tgz"), "-n", system, "--kube-version=1.30.0"), image)

		c.Run(t, "apply", "-f", filepath.Join(release, "install.yaml"))
		c.Run(t, "wait", "--for=condition=Established", "crd", "--all")
		c.deployment(t, "roster-controller")
		c.useInstalled(t, bin, version)
	})
}

// useInstalled runs the controller in bin, and gives someone access with the plugin in bin.
func (c *cluster) useInstalled(t *testing.T, bin, version string) {
	t.Helper()
	config, err := c.ConfigFor(t.Context(), system, controlplane.ControllerAccount)
	harness.Must(t, err)
	kubeconfig, err := c.WriteKubeconfig(config)
	harness.Must(t, err)
	cmd := exec.Command(filepath.Join(bin, "roster"), "--kubeconfig="+kubeconfig)
	cmd.Dir = bin
	controller, err := controlplane.StartProcess(cmd, filepath.Join(bin, "controller.log"))
	harness.Must(t, err)
	defer controller.Kill()

	plugin := func(args string) string {
		t.Helper()
		return c.exec(t, "env", append([]string{"-C", bin, "PATH=" + c.Tools + ":" + bin, "kubectl", "roster"}, strings.Fields(args)...)...)
	}
	contains(t, plugin("--version"), version)
	contains(t, c.exec(t, cmd.Path, "--version"), version)
	plugin("create alice")
	plugin("grant alice look --cluster-role view --in web")
	token := c.viewsWeb(t, directory, "alice")
	plugin("suspend alice")
	c.WaitStatus(t, token, harness.Pods("web"), http.StatusForbidden, http.StatusUnauthorized)
}
