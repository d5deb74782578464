package poll

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntil(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		patience, doneAfter, cancelAfter time.Duration
		answer, want                     error
		earliest, latest                 time.Duration
	}{
		"done at once":    {patience: time.Minute},
		"done later":      {patience: time.Minute, doneAfter: 10 * time.Second, earliest: 10 * time.Second, latest: 10*time.Second + longestPause},
		"no patience":     {doneAfter: time.Hour},
		"out of patience": {patience: time.Second, doneAfter: time.Hour, earliest: time.Second, latest: time.Second + longestPause},
		"an error":        {patience: time.Minute, doneAfter: time.Hour, answer: refused, want: refused},
		"interrupted":     {patience: time.Minute, doneAfter: time.Hour, cancelAfter: time.Second, want: context.Canceled, earliest: time.Second, latest: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if c.cancelAfter > 0 {
					time.AfterFunc(c.cancelAfter, cancel)
				}
				start, asked := time.Now(), false
				err := Until(ctx, c.patience, func() (bool, error) {
					asked = true
					return time.Since(start) >= c.doneAfter, c.answer
				})
				if took := time.Since(start); !asked || !errors.Is(err, c.want) || took < c.earliest || took > c.latest {
					t.Errorf("asked: %v; got %v after %v", asked, err, took)
				}
			})
		})
	}
}
