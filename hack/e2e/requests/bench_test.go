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
	"k8s.io/apimachinery/pkg/api/meta"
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
	each := func(do func(ctx context.Context, name string) error) {
		group, ctx := errgroup.WithContext(m.Context())
		group.SetLimit(16)
		for i := range count {
			group.Go(func() error { return do(ctx, fmt.Sprintf("person-%05d", i)) })
		}
		harness.Must(m, group.Wait())
	}
	await := func(done wait.ConditionWithContextFunc) {
		harness.Must(m, wait.PollUntilContextTimeout(m.Context(), 3*time.Second, 20*time.Minute, true, done))
	}

	each(func(ctx context.Context, name string) error {
		_, err := admin.Users(dir).Create(ctx, &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: m.in("dev")}, metav1.CreateOptions{})
		return err
	})
	await(func(ctx context.Context) (bool, error) {
		users, err := admin.Users(dir).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(users.Items, func(user adminv1.User) bool {
			return !meta.IsStatusConditionTrue(user.Status.Conditions, adminv1.ConditionReady)
		}), err
	})
	// Two approvals are needed for now, so the administrator's own gives no access.
	each(func(ctx context.Context, name string) error {
		sa, err := m.Kube.CoreV1().ServiceAccounts(dir).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		r := template.DeepCopy()
		r.Name, r.Spec.User, r.Spec.ServiceAccountUID = name, name, sa.UID
		if r, err = admin.AccessRequests(dir).Create(ctx, r, metav1.CreateOptions{}); err != nil {
			return err
		}
		denial := asking.NewDecision(r, r.Spec.Author, adminv1.Deny, "")
		denial.Name = name
		_, err = admin.AccessDecisions(dir).Create(ctx, denial, metav1.CreateOptions{})
		return err
	})
	await(func(ctx context.Context) (bool, error) {
		kept, err := admin.AccessRequests(dir).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(kept.Items, func(r adminv1.AccessRequest) bool { return !r.Status.Phase.Final() }), err
	})
}

// BenchmarkApproval times from the sending of an approval to the first call that the holder's token is allowed.
// The floor is the approval's own write, which is part of that.
func BenchmarkApproval(b *testing.B) {
	m := newTeam(b, shared, "bench", 2)
	m.populate(*benchUsers)
	m.patchGroup(`{"spec":{"requests":{"approvals":1}}}`)
	m.WaitSilent(b)

	var toAccess, toStore, toList []float64
	since := func(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }
	for b.Loop() {
		id := m.alice.ask()
		start := time.Now()
		m.bob.run("requests")
		toList = append(toList, since(start))
		approval := m.bob.decisionOn(id, adminv1.Approve)
		m.WaitSilent(b)

		start = time.Now()
		_, err := m.bob.client.AccessDecisions(dir).Create(b.Context(), approval, metav1.CreateOptions{})
		harness.Must(b, err)
		toStore = append(toStore, since(start))
		for status := 0; status != http.StatusOK; {
			time.Sleep(time.Millisecond / 2)
			if status, err = m.Status(b.Context(), m.alice.token, harness.Pods(m.name)); err != nil || time.Since(start) > time.Minute {
				b.Fatalf("status %d: %v", status, err)
			}
		}
		toAccess = append(toAccess, since(start))
		m.alice.run("end " + id)
	}
	median := func(values []float64) float64 { slices.Sort(values); return values[len(values)/2] }
	b.ReportMetric(median(toAccess), "ms-to-access")
	b.ReportMetric(slices.Max(toAccess), "ms-slowest")
	b.ReportMetric(median(toStore), "ms-floor")
	b.ReportMetric(median(toList), "ms-plugin-requests")
	b.ReportMetric(0, "ns/op")
}
