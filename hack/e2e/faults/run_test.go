// Package faults holds Roster to its promise: whatever fails, nobody gains access, nobody who should
// keep access loses it, and removals finish once the fault ends.
package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const dir = harness.Directory

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 1, "how many seeds to run")
	outage    = flag.Duration("outage", 13*time.Second, "how long the API server stays down; the default outlasts the Lease")
	rounds    = flag.Int("rounds", 1, "how many times each run goes through every fault")
)

// run is one seed's cluster, world and faults.
type run struct {
	*harness.Cluster
	t        *testing.T
	rand     *rand.Rand
	world    *model.World
	proxy    *proxy.Proxy
	replicas *replicas
	// serverUp is held for reading by whoever needs the API server, and for writing while it restarts:
	// until it is ready it refuses everyone.
	serverUp sync.RWMutex
	// policyUp is held for writing while the admission policy is missing.
	policyUp sync.RWMutex
	granted  sets.Set[model.Fact]
	// visitor is the token of a User whose access the faults themselves take away and give back.
	visitor string

	changes, polls, checks atomic.Int64
}

func TestFaults(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			testSeed(t, seed)
		})
	}
}

// throughProxy returns a proxy, and the flag that sends a controller through it.
func throughProxy(t *testing.T, c *harness.Cluster, seed uint64) (*proxy.Proxy, string) {
	t.Helper()
	p, err := proxy.Start(c.Config, seed)
	harness.Must(t, err)
	t.Cleanup(p.Stop)
	config, err := c.ConfigFor(t.Context(), adminv1.SystemNamespace, controlplane.ControllerAccount)
	harness.Must(t, err)
	kubeconfig, err := c.WriteKubeconfig(p.Config(config))
	harness.Must(t, err)
	return p, "--kubeconfig=" + kubeconfig
}

func testSeed(t *testing.T, seed uint64) {
	r := &run{Cluster: harness.New(t, controlplane.Options{}), t: t, rand: rand.New(rand.NewPCG(seed, 2)), granted: sets.New[model.Fact]()}
	harness.Must(t, r.RestartControllerManager(t.Context()))
	var err error
	r.world, err = model.NewWorld(t.Context(), r.ControlPlane, seed)
	harness.Must(t, err)
	var kubeconfig string
	r.proxy, kubeconfig = throughProxy(t, r.Cluster, seed)
	r.replicas = startReplicas(t, r.Cluster, kubeconfig)
	bound := r.watchBindings()

	// The bystander shares her binding with everyone whom the world gives the same role there.
	bystander := r.Onboard(t, dir, "bystander", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant(model.SteadyRole, model.Steady)}})
	nobody := r.Onboard(t, dir, "nobody", adminv1.UserSpec{})
	r.WaitStatus(t, bystander, harness.Pods(model.Steady), http.StatusOK)
	stopPolling := r.repeat(20*time.Millisecond, func(ctx context.Context) error {
		r.polls.Add(1)
		if err := r.Gets(ctx, bystander, harness.Pods(model.Steady), http.StatusOK)(); err != nil {
			return fmt.Errorf("the bystander: %w", err)
		}
		return r.Gets(ctx, nobody, harness.Pods(model.Steady), http.StatusForbidden)()
	})
	r.createTempted()
	r.Onboard(t, dir, truthful, adminv1.UserSpec{})
	r.Onboard(t, dir, returner, adminv1.UserSpec{})
	r.visitor = r.Onboard(t, dir, "visitor", holding(harness.Grant(model.SteadyRole, model.Steady)))
	// The first change may take away something that the world began with.
	first, err := model.Read(t.Context(), r.ControlPlane)
	harness.Must(t, err)
	r.granted = first.Facts(time.Now())
	checkHistory := r.auditHistory()
	stopChanging := r.repeat(100*time.Millisecond, r.change)

	injected := 0
	for range *rounds {
		faults := r.faults()
		r.rand.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		for _, fault := range faults {
			r.replicas.leader()
			t.Log(time.Now().Format("15:04:05.000"), fault.name)
			fault.inject()
			injected++
			time.Sleep(time.Second)
		}
	}
	// The world stops while every request fails, so that only a retry can finish what is left.
	r.replicas.leader()
	r.proxy.Set(proxy.Faults{Refuse: 1})
	time.Sleep(lasts / 2)
	stopChanging()
	time.Sleep(lasts)
	r.proxy.Set(proxy.Faults{})
	injected++

	time.Sleep(time.Until(r.world.LastExpiry))
	harness.Eventually(t, r.settled)
	harness.Eventually(t, func() error { return r.world.RequestsAgree(t.Context(), false) })
	t.Log("requests were left", sets.List(r.world.Phases))
	harness.Must(t, r.world.Agrees(t.Context()))
	r.waitSilent()
	stopPolling()
	checkHistory()
	for fact := range bound().Difference(r.granted) {
		if fact.Who != intruder {
			t.Errorf("bound but never granted: %+v", fact)
		}
	}
	t.Logf("seed %d: %d changes, %d faults, %d requests spoiled, %d polls, %d revocations checked against Ready", seed, r.changes.Load(), injected, r.proxy.Injected(), r.polls.Load(), r.checks.Load())
}

// repeat does something again and again while the server is up, until stopped or it fails.
func (r *run) repeat(pause time.Duration, do func(context.Context) error) (stop func()) {
	done := make(chan struct{})
	var worker sync.WaitGroup
	worker.Go(func() {
		for {
			r.serverUp.RLock()
			err := do(context.WithoutCancel(r.t.Context()))
			r.serverUp.RUnlock()
			if err != nil {
				r.t.Errorf("%s: %v", time.Now().Format("15:04:05.000"), err)
				return
			}
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); worker.Wait() })
	r.t.Cleanup(stop)
	return stop
}

// change makes one change and notes all that has now been granted.
func (r *run) change(ctx context.Context) error {
	before := time.Now()
	tempt := func(ctx context.Context) error { return r.tempt(ctx, r.changes.Add(1)) }
	for _, step := range []func(context.Context) error{r.changeWorld, tempt, r.checkReady, r.checkReturn} {
		if err := step(ctx); err != nil && !strings.Contains(err.Error(), "quota") && !strings.Contains(err.Error(), "database space exceeded") {
			return err
		}
	}
	state, err := model.Read(ctx, r.ControlPlane)
	if err == nil {
		state.Roles, state.Operators = nil, nil
		r.granted.Insert(state.Facts(before.Add(-time.Second)).UnsortedList()...)
	}
	return err
}

// changeWorld gives every third change to requests.
func (r *run) changeWorld(ctx context.Context) error {
	if r.changes.Load()%3 == 0 {
		return r.world.ChangeRequests(ctx)
	}
	return r.world.Change(ctx)
}

// waitSilent waits until four seconds have gone by with no write.
func (r *run) waitSilent() {
	harness.Eventually(r.t, func() error {
		before := r.WaitSilent(r.t)
		time.Sleep(3 * time.Second)
		if after := r.Writes(r.t); after != before {
			return fmt.Errorf("%d writes after everything had settled", after-before)
		}
		return nil
	})
}
