// Package leader lets one replica at a time run the loops.
package leader

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// LeaseName is the name of the Lease in adminv1.SystemNamespace.
const LeaseName = "roster-controller"

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// ErrLost means that the Lease could not be renewed in time.
var ErrLost = errors.New("lost the leader Lease")

// Election is this replica's bid for the Lease.
type Election struct {
	resourcelock.Interface
	// renewed is when the last successful write of the Lease began.
	renewed atomic.Pointer[time.Time]
}

// New prepares an election. config must not be fenced.
func New(config *rest.Config) (*Election, error) {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &Election{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: LeaseName},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:8]},
	}}, nil
}

// Create implements resourcelock.Interface.
func (e *Election) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.renew(ctx, record, e.Interface.Create)
}

// Update implements resourcelock.Interface.
func (e *Election) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.renew(ctx, record, e.Interface.Update)
}

func (e *Election) renew(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	began := time.Now()
	err := write(ctx, record)
	if err == nil {
		e.renewed.Store(&began)
	}
	return err
}

// Fence wraps a transport so that it writes only while the Lease is surely ours. A leader that was
// frozen wakes with old caches, and the elector takes up to renewDeadline more to notice.
func (e *Election) Fence(next http.RoundTripper) http.RoundTripper { return fence{e, next} }

type fence struct {
	election *Election
	next     http.RoundTripper
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if renewed := f.election.renewed.Load(); request.Method != http.MethodGet && (renewed == nil || time.Since(*renewed) > renewDeadline) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, ErrLost
	}
	return f.next.RoundTrip(request)
}

// Run waits for the Lease and calls lead, until ctx ends or the Lease is lost. It gives the Lease up only
// after lead has returned; the elector's own release would not wait.
func (e *Election) Run(ctx context.Context, lead func(context.Context) error) error {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: e, Name: LeaseName, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { elected <- ctx },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	electorCtx, stopElector := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		elector.Run(electorCtx)
	}()

	select {
	case leading := <-elected:
		err = lead(leading)
	case <-stopped:
	}
	stopElector()
	<-stopped
	e.release(context.WithoutCancel(ctx))
	if ctx.Err() == nil && (err == nil || errors.Is(err, context.Canceled)) {
		return ErrLost
	}
	return err
}

func (e *Election) release(ctx context.Context) {
	record, _, err := e.Get(ctx)
	if err == nil && record.HolderIdentity == e.Identity() {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		err = e.Interface.Update(ctx, *record)
	}
	if err != nil {
		klog.FromContext(ctx).Info("The Lease was not released and will run out by itself", "cause", err)
	}
}
