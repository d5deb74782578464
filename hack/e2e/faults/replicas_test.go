package faults

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// replicas keeps two controllers running, as a Deployment would.
type replicas struct {
	t       *testing.T
	mu      sync.Mutex
	started []*controlplane.Process
}

func startReplicas(t *testing.T, c *harness.Cluster, kubeconfig string) *replicas {
	r := &replicas{t: t}
	var keepers sync.WaitGroup
	for range 2 {
		keepers.Go(func() {
			for ; t.Context().Err() == nil; time.Sleep(500 * time.Millisecond) {
				p, err := c.StartController(t.Context(), kubeconfig, "--leader-elect")
				if err != nil {
					continue // The API server is restarting. If that never ends, leader says so.
				}
				r.mu.Lock()
				r.started = append(r.started, p)
				r.mu.Unlock()
				select {
				case <-p.Done():
				case <-t.Context().Done():
					p.Kill()
				}
			}
		})
	}
	t.Cleanup(func() {
		keepers.Wait()
		for _, p := range r.started {
			if log := p.Log(); strings.Contains(log, "panic") || strings.Contains(log, "fatal error") {
				t.Errorf("a controller crashed:\n%s", p.Tail())
			} else if t.Failed() {
				t.Logf("end of the log of controller %d:\n%s", p.Pid(), p.Tail())
			}
		}
	})
	return r
}

// leader waits until exactly one running replica runs its loops.
func (r *replicas) leader() (leader *controlplane.Process) {
	harness.Eventually(r.t, func() error {
		leaders := r.leaders()
		if len(leaders) != 1 {
			return errors.New("there is not one leader")
		}
		leader = leaders[0]
		return nil
	})
	return leader
}

func (r *replicas) leaders() (leaders []*controlplane.Process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.started {
		select {
		case <-p.Done():
		default:
			if harness.CountLog(p, "Controller started") > harness.CountLog(p, "Controller stopped") {
				leaders = append(leaders, p)
			}
		}
	}
	return leaders
}
