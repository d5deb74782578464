package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
)

func TestRemovalsGoFirstAndNamespacesTakeTurns(t *testing.T) {
	removals := map[string]bool{"c1": true}
	q := New(Config[string]{Clock: clock.RealClock{}, Removal: func(key string) bool { return removals[key] }, Namespace: func(key string) string { return key[:1] }})
	for key := range strings.FieldsSeq("a1 a2 a3 a4 b1 b2 c1") {
		q.Add(key)
	}
	removals["a3"] = true
	q.Add("a3")

	ctx, cancel := context.WithCancel(t.Context())
	idle := q.Idle()
	go func() { <-idle; cancel() }()
	var order []string
	q.Run(ctx, 1, func(_ context.Context, key string) error {
		order = append(order, key)
		return nil
	})
	if have := strings.Join(order, " "); have != "c1 a3 a1 b1 a2 b2 a4" {
		t.Errorf("the order is %s", have)
	}
}

func TestHangingSyncsDelayNoOtherNamespace(t *testing.T) {
	for name, c := range map[string]struct {
		namespaces, keys int
		// settle is how long it may take to find out which namespaces are slow.
		settle time.Duration
	}{"70 namespaces": {70, 1, 0}, "70 keys in one": {1, 70, 0}, "more than there are workers": {500, 2, 10 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := New(Config[string]{
					Clock: clock.RealClock{}, Removal: func(key string) bool { return key != "healthy/addition" },
					Namespace: func(key string) string { return strings.Split(key, "/")[0] },
				})
				for i := range c.namespaces * c.keys {
					q.Add(fmt.Sprint(i%c.namespaces, "/", i))
				}
				var synced atomic.Int64
				go q.Run(t.Context(), 128, func(ctx context.Context, key string) error {
					if !strings.HasPrefix(key, "healthy/") {
						<-ctx.Done()
						return ctx.Err()
					}
					synced.Add(1)
					return nil
				})
				time.Sleep(c.settle)
				for round := range int64(100) {
					q.Add("healthy/addition")
					q.Add("healthy/removal")
					if synctest.Wait(); synced.Load() != 2*(round+1) {
						t.Fatalf("a healthy key waits in round %d", round)
					}
					time.Sleep(700 * time.Millisecond)
				}
				select {
				case <-q.Idle():
				default:
					t.Error("slow namespaces keep the queue from being idle")
				}
				t.Cleanup(func() { time.Sleep(time.Second) })
			})
		})
	}
}

// timed runs a queue with 8 workers. A key is "namespace/how long its sync takes/anything". The keys in
// removals are removals, and done has those that have succeeded.
func timed(t *testing.T) (q *Queue[string], removals, done *sync.Map) {
	removals, done = &sync.Map{}, &sync.Map{}
	q = New(Config[string]{
		Clock: clock.RealClock{}, Removal: func(key string) bool { _, is := removals.Load(key); return is },
		Namespace: func(key string) string { return strings.Split(key, "/")[0] },
	})
	go q.Run(t.Context(), 8, func(ctx context.Context, key string) error {
		length, err := time.ParseDuration(strings.Split(key, "/")[1])
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(length):
			done.Store(key, true)
			return err
		}
	})
	t.Cleanup(func() { time.Sleep(time.Second) })
	return q, removals, done
}

func TestAKeyThatMayStartIsNeverLeftWaiting(t *testing.T) {
	// A step is a pause, an addition, or with a minus a removal. The last key must then be synced.
	const manyHang = "-b/1h -c/1h -d/1h -e/1h -f/1h -g/1h -h/1h -i/1h -j/1h -k/1h"
	for name, steps := range map[string]string{
		"it becomes a removal":          "-a/1h/1 -a/1h/2 0s a/0s 0s -a/0s 0s",
		"one sync's end frees several":  "-b/2s/1 -b/1h/2 -a/1h/1 -a/1h/2 2100ms -a/500ms 0s -b/1h/3 -b/1h/4 500ms healthy/0s 0s",
		"its namespace was slow once":   "a/2s 3s " + manyHang + " 5s a/0s 0s",
		"slow removals keep on failing": "a/1h 1m " + manyHang + " 5s a/0s 5m",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, removals, done := timed(t)
				var last string
				for step := range strings.FieldsSeq(steps) {
					if pause, err := time.ParseDuration(step); err == nil {
						time.Sleep(pause)
						synctest.Wait()
						continue
					}
					if last = strings.TrimPrefix(step, "-"); last != step {
						removals.Store(last, true)
					}
					q.Add(last)
				}
				if _, synced := done.Load(last); !synced {
					t.Errorf("%s still waits", last)
				}
			})
		})
	}
}

// Loops that yield to this one would otherwise take the CPU just when it has too little.
func TestSlowSyncsThatGetDoneAreNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config[int]{Clock: clock.RealClock{}, Namespace: strconv.Itoa})
		for key := range 10 {
			q.Add(key)
		}
		go q.Run(t.Context(), 128, func(_ context.Context, key int) error {
			time.Sleep(2*patience + time.Duration(key)*patience/2)
			return nil
		})
		time.Sleep(2*patience + patience/4)
		start := time.Now()
		if <-q.Idle(); time.Since(start) < 4*patience || time.Since(start) > 5*patience {
			t.Errorf("idle after %v", time.Since(start))
		}
	})
}

func TestOneSlowNamespaceIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config[int]{Clock: clock.RealClock{}})
		for key := range 1000 {
			q.Add(key)
		}
		go q.Run(t.Context(), 128, func(ctx context.Context, _ int) error {
			select {
			case <-time.After(patience + patience/10):
			case <-ctx.Done():
			}
			return nil
		})
		time.Sleep(5 * patience)
		start := time.Now()
		if <-q.Idle(); time.Since(start) > 0 {
			t.Errorf("idle only after %v", time.Since(start))
		}
	})
}

func TestStale(t *testing.T) {
	conflict, refused := apierrors.NewConflict(schema.GroupResource{}, "x", nil), errors.New("refused")
	for err, want := range map[error]bool{
		fmt.Errorf("writing: %w", conflict): true,
		errors.Join(conflict, ErrRetry):     true,
		refused:                             false,
		errors.Join(conflict, errors.Join(ErrRetry, refused)): false,
	} {
		if Stale(err) != want {
			t.Errorf("Stale(%v) is not %t", err, want)
		}
	}
}
