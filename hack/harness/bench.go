package harness

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Times has a benchmark's samples of each of its steps.
type Times map[string][]time.Duration

// Rest lets the API server's next consistent list be answered at once. It makes one wait until 100 ms after the
// last of that kind, which a benchmark's loop would hit and a person would not.
func Rest() { time.Sleep(150 * time.Millisecond) }

// Time runs one step. Its name may have no spaces.
func (t Times) Time(step string, do func()) {
	start := time.Now()
	do()
	t[step] = append(t[step], time.Since(start))
}

// Report gives each step's median in place of the time of the whole loop.
func (t Times) Report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for step, times := range t {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms:"+step)
	}
}

// Populate makes so many Users in the directory, and waits until the controller has dealt with every User there.
func (c *Cluster) Populate(t testing.TB, count int, user func(i int) (string, adminv1.UserSpec)) {
	t.Helper()
	users := c.Roster.AdminV1().Users(Directory)
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(16)
	for i := range count {
		name, spec := user(i)
		group.Go(func() error {
			_, err := users.Create(ctx, &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
			return err
		})
	}
	Must(t, group.Wait())
	Must(t, wait.PollUntilContextTimeout(t.Context(), 2*time.Second, 20*time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := users.List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(list.Items, func(user adminv1.User) bool {
			ready := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionReady)
			return ready == nil || ready.Reason == adminv1.ReasonPending
		}), err
	}))
}
