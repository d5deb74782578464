package controlplane

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// Root returns the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Binaries returns a folder with etcd, kube-apiserver, kube-controller-manager and kubectl at the
// version in hack/go.mod. The first call builds them into the user's cache.
func Binaries() (string, error) {
	version, err := goCommand("hack", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "roster", "kubernetes-"+version)
	return dir, locked(dir, func() error {
		// kubectl is linked last, so an interrupted build starts again.
		if _, err := os.Stat(filepath.Join(dir, "kubectl")); err == nil {
			return nil
		}
		fmt.Fprintf(os.Stderr, "Building Kubernetes %s into %s.\nThis happens once and takes minutes (about 5 on two cores).\n", version, dir)
		parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
		ldflags := "-s -w"
		for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
			ldflags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=%s -X %[1]s.gitMinor=%s", pkg, version, parts[0], parts[1])
		}
		if _, err := goCommand("hack", "build", "-ldflags", ldflags, "-o", filepath.Join(dir, "kube"), "./cmd/kube"); err != nil {
			return err
		}
		for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"} {
			if err := os.Symlink("kube", filepath.Join(dir, name)); err != nil && !os.IsExist(err) {
				return err
			}
		}
		return nil
	})
}

// Build builds one of Roster's programs (roster, kubectl-roster or roster-login) into bin/dev and
// returns its path.
func Build(name string) (string, error) {
	pkg := "./pkg/cmd/" + name
	if name == "roster" {
		pkg = "."
	}
	path := filepath.Join(Root(), "bin", "dev", name)
	return path, locked(filepath.Dir(path), func() error {
		_, err := goCommand(".", "build", "-ldflags", "-w", "-o", path, pkg)
		return err
	})
}

// locked keeps test packages that run side by side from building into one folder at once.
func locked(dir string, do func() error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func goCommand(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(Root(), dir), append(os.Environ(), "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
