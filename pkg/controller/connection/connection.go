// Package connection tells when the controller cannot see the cluster, and when it can again.
//
// An informer that fails waits up to a minute before its next try, and nothing shortens that. So once an
// outage is over, the controller drops its informers and starts afresh.
package connection

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	probeEvery   = 400 * time.Millisecond
	probeTimeout = 2 * time.Second
)

// ErrOutageOver asks for a fresh start.
var ErrOutageOver = errors.New("the API server is back after an outage")

// Probe is one small request that succeeds when the controller could work.
type Probe func(context.Context) error

// Monitor counts the open watches.
type Monitor struct {
	mu           sync.Mutex
	open, wanted int
	// blindSince is zero while every watch is open.
	blindSince time.Time
}

// Expect says how many watches should be open.
func (m *Monitor) Expect(watches int) { m.change(func() { m.wanted = watches }) }

// Blind returns for how long some watch has been missing, or zero.
func (m *Monitor) Blind() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.blindSince.IsZero() {
		return 0
	}
	return time.Since(m.blindSince)
}

func (m *Monitor) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if change(); m.open >= m.wanted {
		m.blindSince = time.Time{}
	} else if m.blindSince.IsZero() {
		m.blindSince = time.Now()
	}
}

// AwaitOutage returns ErrOutageOver when the server answers again after it did not, with a watch still
// missing. It sends no probe while all are open.
func (m *Monitor) AwaitOutage(ctx context.Context, probe Probe) error {
	down := false
	return wait.PollUntilContextCancel(ctx, probeEvery, false, func(ctx context.Context) (bool, error) {
		wasDown, blind := down, m.Blind() > 0
		if down = blind && !probe.succeeds(ctx); wasDown && blind && !down {
			return false, ErrOutageOver
		}
		return false, nil
	})
}

// Await returns when the probe succeeds.
func (p Probe) Await(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, probeEvery, true, func(ctx context.Context) (bool, error) { return p.succeeds(ctx), nil })
}

func (p Probe) succeeds(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return p(ctx) == nil
}

// Wrap counts the watches of a transport. An informer itself reports neither a refused connection nor its end.
func (m *Monitor) Wrap(next http.RoundTripper) http.RoundTripper { return transport{m, next} }

type transport struct {
	monitor *Monitor
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if m := t.monitor; err == nil && response.StatusCode == http.StatusOK && request.URL.Query().Get("watch") == "true" {
		m.change(func() { m.open++ })
		response.Body = watchBody{response.Body, sync.OnceFunc(func() { m.change(func() { m.open-- }) })}
	}
	return response, err
}

type watchBody struct {
	io.ReadCloser
	closed func()
}

func (b watchBody) Close() error {
	b.closed()
	return b.ReadCloser.Close()
}
