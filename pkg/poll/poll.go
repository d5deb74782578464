// Package poll is how a command or a page waits for the controller. Unlike a watch, a poll needs no more than
// the verb get, and it outlasts a restart of the API server and a renewed token.
package poll

import (
	"context"
	"time"
)

// Most changes take effect within a few of the first pauses.
const (
	firstPause   = 5 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// Until asks at least once, and then until done, an error or the end of its patience. That end is no error,
// and interrupts no request: the caller goes by the last answer.
func Until(ctx context.Context, patience time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		if finished, err := done(); finished || err != nil || !time.Now().Before(deadline) {
			return err
		}
		if err := Pause(ctx, pause); err != nil {
			return err
		}
	}
}

// Pause is a sleep that ends with ctx.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
