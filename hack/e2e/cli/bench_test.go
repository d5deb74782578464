package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var benchUsers = flag.Int("users", 10000, "how many Users BenchmarkCommands makes")

const teams = 20

func teamName(i int) string { return fmt.Sprintf("team-%02d", i%teams) }

func personName(i int) string { return fmt.Sprintf("person-%05d", i) }

// populate makes Users from..to-1, each with edit in a team's namespace and view cluster-wide, lets
// vary change them, and waits until the controller is done.
func (p plugin) populate(from, to int, vary func(int, *adminv1.UserSpec)) {
	p.Helper()
	for i := 0; from == 0 && i < teams; i++ {
		p.Namespace(p, teamName(i), nil)
	}
	p.Populate(p, to-from, func(i int) (string, adminv1.UserSpec) {
		i += from
		spec := adminv1.UserSpec{
			Nickname: fmt.Sprint("Person ", i), Email: personName(i) + "@example.com",
			Grants: []adminv1.Grant{harness.Grant("edit", teamName(i)), {Name: "look", ClusterRole: "view", ClusterWide: true}},
		}
		vary(i, &spec)
		return personName(i), spec
	})
}

// BenchmarkCommands times whole runs of the plugin, start-up included, over one person's stay.
func BenchmarkCommands(b *testing.B) {
	p := plugin{b, shared}
	p.populate(0, *benchUsers, func(int, *adminv1.UserSpec) {})
	// This also builds the plugin and fills the discovery cache.
	backup := filepath.Join(b.TempDir(), "backup.json")
	harness.Must(b, os.WriteFile(backup, []byte(p.ok("backup").stdout), 0o600))
	times := harness.Times{}
	for round := 0; b.Loop(); round++ {
		names := strings.NewReplacer("WHO", fmt.Sprint("joiner-", round), "GROUP", fmt.Sprint("shop-", round), "NS", teamName(0), "FILE", backup)
		for _, command := range []struct{ name, line, want string }{
			{"create", "create WHO", "WHO"},
			{"grant", "grant WHO work --cluster-role edit --in NS", "WHO"},
			{"set", "set WHO --nickname Jo", "WHO"},
			{"group-create", "group create GROUP", "GROUP"},
			{"group-grant", "group grant GROUP look --cluster-role view --in default", "GROUP"},
			{"group-add", "group add GROUP WHO", "WHO"},
			{"group-show", "group show GROUP", "WHO"},
			{"access", "access WHO", "ClusterRole/edit"},
			{"kubeconfig", "kubeconfig WHO", "token:"},
			{"why", "why WHO get pods -n NS", "Yes"},
			{"list", "list", "WHO"},
			{"who-can-few", "who-can get secrets -n NS", "WHO"},
			{"who-can-all", "who-can get pods -n NS", "WHO"},
			{"report-table", "report", "WHO"},
			{"report-in", "report --in NS", "WHO"},
			{"report-json", "report -o json", "WHO"},
			{"report-csv", "report -o csv", "WHO"},
			{"report-html", "report -o html", "WHO"},
			{"history", "history WHO", "WHO"},
			{"backup", "backup", "WHO"},
			{"restore-unchanged", "restore FILE", "exists"},
			{"group-remove", "group remove GROUP WHO", "WHO"},
			{"group-ungrant", "group ungrant GROUP look", "GROUP"},
			{"offboard", "offboard WHO", "WHO"},
		} {
			var r result
			harness.Rest()
			times.Time(command.name, func() { r = p.ok(names.Replace(command.line)) })
			contains(b, r.stdout+r.stderr, names.Replace(command.want))
		}
	}
	times.Report(b)
}
