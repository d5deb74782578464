package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// longestYield bounds how long a sync waits for the User loop to finish a backlog.
const longestYield = time.Second

// Run keeps the stored list current and releases held names, until ctx ends. accountsIdle signals that no more
// ServiceAccounts are about to be made.
func (l *Ledger) Run(ctx context.Context, accountsIdle func() <-chan struct{}) {
	l.queue.Run(ctx, 1, func(ctx context.Context, _ struct{}) error {
		queue.Yield(ctx, longestYield, accountsIdle)
		size, err := l.sync(ctx)
		// A sync reads the whole list, so the pause grows with it and a burst stays linear in cost.
		select {
		case <-time.After(50*time.Millisecond + time.Duration(size)*20*time.Microsecond):
		case <-ctx.Done():
		}
		return err
	})
}

func (l *Ledger) sync(ctx context.Context) (size int, err error) {
	owner := l.caches.BindingOwner()
	if owner == nil {
		return 0, nil
	}
	now := l.clock.Now()
	wanted, recording, next := l.wanted(now)
	size = len(wanted)
	l.queue.AddAt(struct{}{}, next)
	for _, page := range changedPages(caches.List(l.caches.LedgerPages), wanted, *owner) {
		err = errors.Join(err, l.write(ctx, page))
	}
	if err != nil {
		return size, err
	}

	var released []cache.ObjectName
	l.mu.Lock()
	for _, e := range recording {
		if sa := l.live[e.name]; sa != nil && sa.UID == e.uid {
			l.unrecorded.Delete(e.name)
		}
	}
	// A name is released only once it is off the list. Otherwise a restart would hold it again, and
	// take access from a successor who already has it.
	for name, left := range l.held {
		if !now.Before(left.until) {
			delete(l.held, name)
			released = append(released, name)
		}
	}
	l.mu.Unlock()
	for _, e := range recording {
		l.RecordChanged(e.name)
	}
	for _, name := range released {
		l.AccountChanged(name)
	}
	return size, nil
}

// wanted returns what the list should hold, which of that is new, and when the next hold ends.
func (l *Ledger) wanted(now time.Time) (wanted sets.Set[entry], recording []entry, next time.Time) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	wanted = make(sets.Set[entry], len(l.live))
	for name, sa := range l.live {
		if l.stores(name, account.Owner(sa) != "") {
			wanted.Insert(entry{name, sa.UID})
		}
	}
	for name := range l.unrecorded {
		recording = append(recording, entry{name, l.live[name].UID})
	}
	for name, left := range l.held {
		if now.Before(left.until) {
			next = access.Earlier(next, left.until)
			if l.stores(name, left.rosters) {
				wanted.Insert(entry{name, left.uid})
			}
		}
	}
	return wanted, recording, next
}

func (l *Ledger) write(ctx context.Context, page *corev1.ConfigMap) (err error) {
	switch {
	case page.Data == nil:
		err = l.configMaps.Delete(ctx, page.Name, *metav1.NewRVDeletionPrecondition(page.ResourceVersion))
	case page.UID != "":
		_, err = l.configMaps.Update(ctx, page, metav1.UpdateOptions{})
	default:
		_, err = l.configMaps.Create(ctx, page, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return errors.Join(err, l.relabel(ctx, page))
		}
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist: run make install", page.Namespace)
		}
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", page.Namespace, page.Name, err)
	}
	return nil
}

// relabel brings back into the cache a page whose label was stripped.
func (l *Ledger) relabel(ctx context.Context, want *corev1.ConfigMap) error {
	page, err := l.configMaps.Get(ctx, want.Name, metav1.GetOptions{})
	if err == nil && !maps.Equal(page.Labels, want.Labels) {
		page.Labels = want.Labels
		_, err = l.configMaps.Update(ctx, page, metav1.UpdateOptions{})
	}
	return err
}
