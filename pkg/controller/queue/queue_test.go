package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
