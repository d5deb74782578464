package importer

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// TestManual runs the page's examples in order, and checks the output that the page shows after one.
// The indented ones need other tools' CRDs.
func TestManual(t *testing.T) {
	t.Parallel()
	_, err := plugin()
	harness.Must(t, err)
	harness.Must(t, invite.Publish(t.Context(), cluster.Kube.CoreV1(), directory, "https://login.example.com"))
	page, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", "import.md"))
	harness.Must(t, err)
	examples := regexp.MustCompile("(?s)\n```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	dir := t.TempDir()
	for _, example := range examples {
		cmd := cluster.Command(t.Context(), "sh", "-euc", example[1])
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s%s%v", example[1], out, err)
		}
		for line := range strings.Lines(example[2]) {
			if !strings.Contains(string(out), line) {
				t.Errorf("the page shows %q, but the output is:\n%s", line, out)
			}
		}
	}
}

func TestInvitingEveryone(t *testing.T) {
	t.Parallel()
	_, err := plugin()
	harness.Must(t, err)
	namespace, web := cluster.Namespace(t, "declared", nil), []adminv1.Membership{{Name: "web"}}
	harness.Must(t, invite.Publish(t.Context(), cluster.Kube.CoreV1(), namespace, "https://login.example.com"))
	for name, spec := range map[string]adminv1.UserSpec{
		"member": {Groups: web},
		"other":  {},
		"bot":    {Groups: web, KubeconfigSecret: &adminv1.KubeconfigSecret{Name: "bot"}},
		"away":   {Groups: web, IsActive: new(bool)},
	} {
		cluster.CreateUser(t, namespace, name, spec)
	}
	for _, step := range [][2]string{{"--group=web", "member"}, {"--all", "other"}, {"--all", ""}} {
		var invited []string
		for line := range strings.Lines(cluster.Run(t, "roster", "invite", "--all", step[0], "-n", namespace)) {
			if name, rest, _ := strings.Cut(line, ","); strings.Contains(rest, "https://login.example.com/invite/") {
				invited = append(invited, name)
			}
		}
		if got := strings.Join(invited, " "); got != step[1] {
			t.Errorf("%s invited %q, want %q", step[0], got, step[1])
		}
	}
}
