package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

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
