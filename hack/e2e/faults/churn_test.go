package faults

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var churn = flag.Duration("churn", 20*time.Minute, "how long BenchmarkChurn runs")

// BenchmarkChurn fails if the controller grows while the cluster keeps its size. Besides the world's
// changes, a stream of Users with names never used again shows anything that is kept for each name.
func BenchmarkChurn(b *testing.B) {
	c := harness.New(b, controlplane.Options{})
	harness.Must(b, c.RestartControllerManager(b.Context()))
	address, err := controlplane.ReserveAddress()
	harness.Must(b, err)
	c.RunController(b, "--metrics-bind-address="+address)
	world, err := model.NewWorld(b.Context(), c.ControlPlane, 1)
	harness.Must(b, err)

	var goroutines, heap []float64
	changes := 0
	for end := time.Now().Add(*churn); time.Now().Before(end); {
		for next := time.Now().Add(*churn / 200); time.Now().Before(next); time.Sleep(100 * time.Millisecond) {
			harness.Must(b, world.Change(b.Context()))
			c.CreateUser(b, dir, fmt.Sprint("passer-", changes), adminv1.UserSpec{
				ExpiresAt: &metav1.Time{Time: time.Now().AddDate(1, 0, 0)}, Grants: []adminv1.Grant{harness.Grant(model.SteadyRole, "*")},
			})
			if changes++; changes > 20 {
				c.DeleteUser(b, dir, fmt.Sprint("passer-", changes-21))
			}
		}
		values, err := controlplane.Scrape(address)
		harness.Must(b, err)
		goroutines, heap = append(goroutines, values["go_goroutines"]), append(heap, values["go_memstats_heap_alloc_bytes"]/(1<<20))
	}

	// The least of a stretch is the live size. The first half fills the queues with timers, which
	// outlast a deleted User by up to ten minutes.
	n := len(heap)
	for name, samples := range map[string][]float64{"goroutines": goroutines, "heap-MiB": heap} {
		middle, last := slices.Min(samples[n*5/10:n*6/10]), slices.Min(samples[n*9/10:])
		b.ReportMetric(middle, name+"-half-way")
		b.ReportMetric(last, name+"-at-end")
		if last > middle*1.1 {
			b.Errorf("%s grew from %.1f to %.1f", name, middle, last)
		}
	}
	b.ReportMetric(float64(3*changes), "changes")
}
