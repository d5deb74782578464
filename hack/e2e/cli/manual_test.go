//go:build tools

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// TestManual runs the manual's shell examples in order, on a new cluster.
func TestManual(t *testing.T) {
	bash, err := exec.LookPath("bash")
	harness.Must(t, err)
	_, err = pluginPath()
	harness.Must(t, err)
	manual, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", "cli.md"))
	harness.Must(t, err)
	examples := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	c := harness.New(t, controlplane.Options{})
	c.RunController(t)
	dir := t.TempDir()
	for _, example := range examples {
		cmd := c.Command(t.Context(), bash, "-euo", "pipefail", "-c", string(example[1]))
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "HOME="+dir)
		out, err := cmd.CombinedOutput()
		t.Logf("\n%s%s", example[1], out)
		harness.Must(t, err)
	}
}
