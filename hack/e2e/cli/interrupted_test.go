package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func testInterruptedRestore(t *testing.T, old, fresh plugin) {
	const people = 300
	for i := range people {
		old.CreateUser(t, directory, personName(i), adminv1.UserSpec{Email: personName(i) + "@example.com"})
		old.enrol(personName(i), fmt.Sprint("hash-", i))
	}
	path := filepath.Join(t.TempDir(), "backup.json")
	harness.Must(t, os.WriteFile(path, []byte(old.ok("backup").stdout), 0o600))

	program, err := pluginPath()
	harness.Must(t, err)
	restore := fresh.Command(t.Context(), program, "restore", path)
	harness.Must(t, restore.Start())
	harness.Eventually(t, func() error {
		_, err := fresh.Roster.AdminV1().Users(directory).Get(t.Context(), personName(0), metav1.GetOptions{})
		return err
	})
	if err := restore.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		harness.Must(t, err)
	}
	_ = restore.Wait() // It was killed.
	t.Logf("%d Users were left to restore", strings.Count(fresh.ok("restore "+path).stdout, " restored"))

	users := fresh.Run(t, "get", "ruser", "-n", directory, "--show-managed-fields", "-o", "jsonpath={.items[*].metadata['name','managedFields']}")
	hashes := fresh.Run(t, "get", "secrets", "-n", directory, "-o", "go-template={{range .items}}{{with .data.passwordHash}} {{base64decode .}} {{end}}{{end}}")
	for i := range people {
		contains(t, users, personName(i))
		contains(t, hashes, fmt.Sprint(" hash-", i, " "))
	}
	if strings.Contains(users, "roster-restore") {
		t.Error("the restore still owns some fields")
	}
}
