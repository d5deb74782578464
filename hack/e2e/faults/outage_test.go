package faults

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// afterOutage kills the API server, runs meanwhile, and returns how long a revocation takes from the
// moment when the server is ready again.
func afterOutage(t testing.TB, c *harness.Cluster, name string, meanwhile func()) time.Duration {
	t.Helper()
	token := c.Onboard(t, dir, name, holding(harness.Grant("view", "default")))
	c.APIServer().Kill()
	meanwhile()
	harness.Must(t, c.RestartAPIServer(t.Context()))
	return timeChange(t, c, name, token, "null", http.StatusForbidden)
}

func TestABlindControllerSaysSoAndRecovers(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	address, err := controlplane.ReserveAddress()
	harness.Must(t, err)
	controller := c.RunController(t, "--leader-elect", "--metrics-bind-address="+address, "--health-probe-bind-address="+address)
	reports := func(readyz int, holds func(blind, leader float64) bool) {
		t.Helper()
		harness.Eventually(t, func() error {
			values, err := controlplane.Scrape(address)
			if err != nil {
				return err
			}
			response, err := http.Get("http://" + address + "/readyz")
			if err != nil {
				return err
			}
			blind, there := values["roster_blind_seconds"]
			if response.Body.Close(); response.StatusCode != readyz || !there || !holds(blind, values["roster_leader"]) {
				return fmt.Errorf("/readyz is %d, blind for %v s, leader %v", response.StatusCode, blind, values["roster_leader"])
			}
			return nil
		})
	}
	// The outage outlasts the Lease.
	afterOutage(t, c, "leaver", func() {
		reports(http.StatusServiceUnavailable, func(blind, leader float64) bool { return blind > 5 && leader == 0 })
	})
	reports(http.StatusOK, func(blind, leader float64) bool { return blind == 0 && leader == 1 })
	harness.Must(t, controller.Stop())

	controller = c.RunController(t)
	afterOutage(t, c, "mover", func() { time.Sleep(time.Second) })
	harness.WaitLog(t, controller, "Starting afresh", "back after an outage")
}

func BenchmarkOutage(b *testing.B) {
	for _, flag := range []string{"--leader-elect=false", "--leader-elect=true"} {
		b.Run(flag, func(b *testing.B) {
			c := harness.New(b, controlplane.Options{})
			address, err := controlplane.ReserveAddress()
			harness.Must(b, err)
			c.RunController(b, flag, "--metrics-bind-address="+address)
			var worst time.Duration
			var requests float64
			for i := 0; b.Loop(); i++ {
				worst = max(worst, afterOutage(b, c, fmt.Sprint("user-", i), func() {
					const failed = `rest_client_requests_total{code="<error>",method="GET"}`
					before, _ := controlplane.Scrape(address)
					time.Sleep(50 * time.Second)
					after, _ := controlplane.Scrape(address)
					requests = max(requests, (after[failed]-before[failed])/50)
				}))
			}
			b.ReportMetric(worst.Seconds(), "worst-s")
			b.ReportMetric(requests, "requests/s-meanwhile")
		})
	}
}
