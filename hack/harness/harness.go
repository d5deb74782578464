// Package harness is what the end-to-end tests share: a real control plane with Roster installed, and
// short ways to act on it that fail the test on an error.
package harness

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kuberoster/roster/hack/controlplane"
)

// Cluster is a control plane with Roster installed.
type Cluster struct {
	*controlplane.ControlPlane
	// Controller is the controller that Main started.
	Controller *controlplane.Process
}

func start(ctx context.Context, options controlplane.Options) (*Cluster, error) {
	cp, err := controlplane.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := cp.Install(ctx); err != nil {
		cp.Stop()
		return nil, err
	}
	return &Cluster{ControlPlane: cp}, nil
}

// Main is the body of a TestMain whose tests share one cluster and one running controller.
func Main(m *testing.M, shared **Cluster, controllerFlags ...string) {
	fail := func(err error) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	c, err := start(context.Background(), controlplane.Options{})
	if err != nil {
		fail(err)
	}
	if c.Controller, err = c.StartController(context.Background(), controllerFlags...); err == nil {
		// What is there when the controller starts gets no line in its log.
		err = wait.PollUntilContextTimeout(context.Background(), 20*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
			return CountLog(c.Controller, "Controller started") > 0, nil
		})
	}
	if err != nil {
		c.Stop()
		fail(err)
	}
	*shared = c
	code := m.Run()
	if code != 0 {
		fmt.Fprintln(os.Stderr, "end of the controller's log:\n"+c.Controller.Tail())
	}
	err = c.Controller.Stop()
	c.Stop()
	if err != nil {
		fail(fmt.Errorf("controller: %w", err))
	}
	os.Exit(code)
}

// New starts a cluster for one test, with no controller running.
func New(t testing.TB, options controlplane.Options) *Cluster {
	t.Helper()
	c, err := start(t.Context(), options)
	Must(t, err)
	t.Cleanup(c.Stop)
	return c
}

// RunController runs a controller until the test ends, unless the test ends it first.
func (c *Cluster) RunController(t testing.TB, flags ...string) *controlplane.Process {
	t.Helper()
	p, err := c.StartController(t.Context(), flags...)
	Must(t, err)
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Log("end of the controller's log:\n" + p.Tail())
		}
	})
	return p
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually retries check until it returns nil. Its limit only ends a stuck test: it is no measure
// of speed.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(90 * time.Second)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("never came true: %v", err)
		}
		time.Sleep(pause)
	}
}

// Consistently fails the test unless check returns nil for the whole period.
func Consistently(t testing.TB, period time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		Must(t, check())
	}
}
