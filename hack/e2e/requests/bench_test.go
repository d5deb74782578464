package requests

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	asking "github.com/kuberoster/roster/pkg/identity/request"
)

var benchUsers = flag.Int("users", 10000, "how many Users, and how many kept requests, BenchmarkApproval makes")

// populate makes Users who may all ask. Each has one request that was denied.
func (m *team) populate(count int) {
	admin, template := m.Roster.AdminV1(), m.admin.requestFor(m.alice)
	nameOf := func(i int) string { return fmt.Sprintf("person-%05d", i) }
	m.Populate(m, count, func(i int) (string, adminv1.UserSpec) { return nameOf(i), m.in("dev") })
	group, ctx := errgroup.WithContext(m.Context())
	group.SetLimit(16)
	for i := range count {
		// Two approvals are needed for now, so the administrator's own gives no access.
		group.Go(func() error {
			sa, err := m.Kube.CoreV1().ServiceAccounts(dir).Get(ctx, nameOf(i), metav1.GetOptions{})
			if err != nil {
				return err
			}
			r := template.DeepCopy()
			r.Name, r.Spec.User, r.Spec.ServiceAccountUID = sa.Name, sa.Name, sa.UID
			if r, err = admin.AccessRequests(dir).Create(ctx, r, metav1.CreateOptions{}); err != nil {
				return err
			}
			denial := asking.NewDecision(r, r.Spec.Author, adminv1.Deny, "")
			denial.Name = sa.Name
			_, err = admin.AccessDecisions(dir).Create(ctx, denial, metav1.CreateOptions{})
			return err
		})
	}
	harness.Must(m, group.Wait())
	harness.Must(m, wait.PollUntilContextTimeout(m.Context(), 3*time.Second, 20*time.Minute, true, func(ctx context.Context) (bool, error) {
		kept, err := admin.AccessRequests(dir).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(kept.Items, func(r adminv1.AccessRequest) bool { return !r.Status.Phase.Final() }), err
	}))
}

// BenchmarkApproval times from the sending of an approval to the first call that the holder's token is allowed.
// The floor is the approval's own write, which is part of that. It also times whole runs of the plugin.
func BenchmarkApproval(b *testing.B) {
	m := newTeam(b, shared, "bench", 2)
	m.populate(*benchUsers)
	m.patchGroup(`{"spec":{"requests":{"approvals":1}}}`)
	m.WaitSilent(b)

	times := harness.Times{}
	for b.Loop() {
		var id string
		harness.Rest()
		times.Time("request", func() { id = m.alice.ask() })
		harness.Rest()
		times.Time("requests", func() { m.bob.run("requests") })
		approval := m.bob.decisionOn(id, adminv1.Approve)
		m.WaitSilent(b)

		times.Time("to-access", func() {
			times.Time("floor", func() {
				_, err := m.bob.client.AccessDecisions(dir).Create(b.Context(), approval, metav1.CreateOptions{})
				harness.Must(b, err)
			})
			harness.Must(b, wait.PollUntilContextTimeout(b.Context(), time.Millisecond/2, time.Minute, false, func(ctx context.Context) (bool, error) {
				status, err := m.Status(ctx, m.alice.token, harness.Pods(m.name))
				return status == http.StatusOK, err
			}))
		})
		harness.Rest()
		times.Time("end", func() { m.alice.run("end " + id) })
		id = m.cat.ask()
		harness.Rest()
		times.Time("approve", func() { m.bob.run("approve --yes " + id) })
		m.cat.run("end " + id)
		id = m.cat.ask()
		harness.Rest()
		times.Time("deny", func() { m.bob.run("deny " + id) })
	}
	times.Report(b)
	b.ReportMetric(slices.Max(times["to-access"]).Seconds()*1000, "ms:to-access-slowest")
}
