package importer

import (
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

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
