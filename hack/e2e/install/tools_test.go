//go:build tools

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
)

// tool returns the path of a program that must be on the PATH.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("this test needs %s: run \"make tools\", and then the test through \"make verify\"", name)
	}
	return path
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	harness.Must(t, err)
	return string(data)
}
