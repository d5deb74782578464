// Package importer tests "kubectl roster import" against a real API server and the controller.
package importer

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const directory = harness.Directory

var (
	cluster *harness.Cluster
	plugin  = sync.OnceValues(func() (string, error) { return controlplane.Build("kubectl-roster") })
)

func TestMain(m *testing.M) { harness.Main(m, &cluster) }

// command returns an import of a file on standard input.
func command(t testing.TB, c *harness.Cluster, file string, flags ...string) *exec.Cmd {
	t.Helper()
	path, err := plugin()
	harness.Must(t, err)
	cmd := c.Command(t.Context(), path, append([]string{"import", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(file)
	return cmd
}

func try(t testing.TB, file string, flags ...string) (stdout, stderr string, err error) {
	t.Helper()
	var notes strings.Builder
	cmd := command(t, cluster, file, flags...)
	cmd.Stderr = &notes
	out, err := cmd.Output()
	return string(out), notes.String(), err
}

// run imports a file, wants the text in what it prints, and returns standard output.
func run(t testing.TB, want, file string, flags ...string) string {
	t.Helper()
	stdout, stderr, err := try(t, file, flags...)
	if err != nil || !strings.Contains(stdout+stderr, want) {
		t.Fatalf("want %q, have %v:\n%s%s", want, err, stdout, stderr)
	}
	return stdout
}

func refused(t testing.TB, want, file string, flags ...string) {
	t.Helper()
	if stdout, stderr, err := try(t, file, flags...); err == nil || !strings.Contains(stderr, want) {
		t.Fatalf("want a failure with %q, have %v:\n%s%s", want, err, stdout, stderr)
	}
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../pkg/cli/importer/testdata/" + name)
	harness.Must(t, err)
	return string(data)
}

func users(t testing.TB, namespace string) []adminv1.User {
	t.Helper()
	list, err := cluster.Roster.AdminV1().Users(namespace).List(t.Context(), metav1.ListOptions{})
	harness.Must(t, err)
	return list.Items
}

func wantUsers(t testing.TB, namespace string, want int) {
	t.Helper()
	if have := len(users(t, namespace)); have != want {
		t.Fatalf("there are %d Users, want %d", have, want)
	}
}

func token(t testing.TB, name string) string {
	t.Helper()
	cluster.WaitReady(t, directory, name)
	return cluster.Mint(t, directory, name)
}

// staff returns a list of people with every column.
func staff(count int) string {
	var file strings.Builder
	file.WriteString("username,nickname,email,tel,is_admin,is_active,groups,expires\n")
	for i := range count {
		fmt.Fprintf(&file, "p%d,Person %[1]d,p%[1]d@example.com,+1 555 %07[1]d,no,yes,team-%d,2099-01-31\n", i, i%20)
	}
	return file.String()
}
