package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
)

// Writes returns how many writes the API server has counted to what Roster works on.
func (c *Cluster) Writes(t testing.TB) int {
	t.Helper()
	requests, err := c.Requests(context.WithoutCancel(t.Context()))
	Must(t, err)
	return requests.Writes
}

// WaitSilent waits until nothing has been written for a second, and returns Writes.
func (c *Cluster) WaitSilent(t testing.TB) int {
	t.Helper()
	writes := c.Writes(t)
	Eventually(t, func() error {
		before := writes
		time.Sleep(time.Second)
		if writes = c.Writes(t); writes != before {
			return fmt.Errorf("%d writes in the last second", writes-before)
		}
		return nil
	})
	return writes
}

// WaitLog waits until a process has printed a line with all of the parts.
func WaitLog(t testing.TB, p *controlplane.Process, parts ...string) {
	t.Helper()
	Eventually(t, func() error {
		if CountLog(p, parts...) == 0 {
			return fmt.Errorf("no log line has %q", parts)
		}
		return nil
	})
}

// CountLog counts the lines that a process has printed with all of the parts.
func CountLog(p *controlplane.Process, parts ...string) (count int) {
	for line := range strings.Lines(p.Log()) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			count++
		}
	}
	return count
}
