package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ReleasedCommit is the last release, which every later one must be able to follow.
const ReleasedCommit = "f9369bf"

// Released returns a folder with the last release's source, and its three programs in bin/. The first call
// takes it from Git's history and builds it into the user's cache.
func Released() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "roster", "released-"+ReleasedCommit)
	return dir, locked(dir, func() error {
		// bin/ is renamed into place last, so an interrupted build starts again.
		if _, err := os.Stat(filepath.Join(dir, "bin")); err == nil {
			return nil
		}
		const script = `git -C "$1" archive "$2" | tar -x && go build -ldflags -w -o building/ . ./pkg/cmd/... && mv building bin`
		cmd := exec.Command("bash", "-o", "pipefail", "-c", script, "bash", Root(), ReleasedCommit)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s, which needs a clone with its history: %w\n%s", ReleasedCommit, err, out)
		}
		return nil
	})
}
