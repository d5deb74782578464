package cli

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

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
	users := p.Roster.AdminV1().Users(directory)
	group, ctx := errgroup.WithContext(p.Context())
	group.SetLimit(16)
	for i := from; i < to; i++ {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: personName(i)}, Spec: adminv1.UserSpec{
			Nickname: fmt.Sprint("Person ", i), Email: personName(i) + "@example.com",
			Grants: []adminv1.Grant{harness.Grant("edit", teamName(i)), {Name: "look", ClusterRole: "view", ClusterWide: true}},
		}}
		vary(i, &user.Spec)
		group.Go(func() error {
			_, err := users.Create(ctx, user, metav1.CreateOptions{})
			return err
		})
	}
	harness.Must(p, group.Wait())
	harness.Must(p, wait.PollUntilContextTimeout(p.Context(), 2*time.Second, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := users.List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for i := range list.Items {
			if ready := meta.FindStatusCondition(list.Items[i].Status.Conditions, adminv1.ConditionReady); ready == nil || ready.Reason == adminv1.ReasonPending {
				return false, nil
			}
		}
		return true, nil
	}))
}

// BenchmarkCommands times whole runs of the plugin, start-up included.
func BenchmarkCommands(b *testing.B) {
	p := plugin{b, shared}
	p.populate(0, *benchUsers, func(int, *adminv1.UserSpec) {})
	last := personName(*benchUsers - 1)
	for _, command := range []struct{ name, line, want string }{
		{"access", "access " + last, "ClusterRole/edit"},
		{"kubeconfig", "kubeconfig " + last, "token:"},
		{"list", "list", last},
		{"why", "why " + last + " get pods -n " + teamName(0), "Yes"},
		{"backup", "backup", last},
		{"who-can-few", "who-can get secrets -n " + teamName(*benchUsers-1), last},
		{"who-can-all", "who-can get pods -n " + teamName(0), last},
		{"report-table", "report", last},
		{"report-json", "report -o json", last},
		{"report-csv", "report -o csv", last},
		{"report-html", "report -o html", last},
	} {
		b.Run(command.name, func(b *testing.B) {
			p := plugin{b, shared}
			p.ok(command.line) // The first run builds the plugin and fills the discovery cache.
			var cpu time.Duration
			for b.Loop() {
				r := p.ok(command.line)
				contains(b, r.stdout, command.want)
				cpu += r.cpu
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "plugin-cpu-s/op")
			b.ReportMetric(0, "ns/op")
		})
	}
}
