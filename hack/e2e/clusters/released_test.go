package clusters

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// released is a commit from before there were remote grants.
const released = "f9369bf"

func buildReleased(t *testing.T) string {
	t.Helper()
	// A folder that stays the same lets Go's build cache do most of the work.
	source := filepath.Join(controlplane.Root(), "bin", "dev", released)
	build := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c",
		`[ -x "$2/roster" ] || { mkdir -p "$2"; git archive "$1" '*.go' go.mod go.sum ':!hack' | tar -x -C "$2"; CGO_ENABLED=0 go build -C "$2" -buildvcs=false -ldflags -w -o roster .; }`, "build", released, source)
	build.Dir = controlplane.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s from the history, which a shallow clone lacks: %v\n%s", released, err, out)
	}
	return filepath.Join(source, "roster")
}

func TestTheReleasedControllerBindsNoRemoteGrant(t *testing.T) {
	path := buildReleased(t)
	hub.killController(t)
	old, err := controlplane.StartProcess(exec.Command(path, "--kubeconfig="+hub.Kubeconfig), filepath.Join(t.TempDir(), "released.log"))
	must(t, err)
	t.Cleanup(old.Kill)

	here, there := hub.Namespace(t, "here", nil), hub.Namespace(t, "there", nil)
	hub.CreateGroup(t, dir, "far", adminv1.GroupSpec{RemoteGrants: remote("edit", there, "elsewhere")})
	token := hub.Onboard(t, dir, "farah", adminv1.UserSpec{
		Groups: in("far"), Grants: []adminv1.Grant{harness.Grant("view", here)},
		RemoteGrants: []adminv1.RemoteGrant{{Grant: adminv1.Grant{Name: "all", ClusterRole: "cluster-admin", ClusterWide: true}, Clusters: []string{"elsewhere"}}},
	})
	hub.waitGets(t, token, here, allowed)
	hub.gets(t, token, there, refused)
	if bound := hub.Run(t, "get", "rolebindings,clusterrolebindings", "-A", "-o", "wide"); strings.Count(bound, "/farah") != 1 {
		t.Errorf("want one binding for Farah:\n%s", bound)
	}
}
