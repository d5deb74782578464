package members

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
)

const (
	pageSize    = 250
	listTimeout = 2 * time.Minute
	// The pauses keep a member that talks without end from taking the hub's processor.
	shortestPause = 100 * time.Millisecond
	longestPause  = 2 * time.Second
	// mostPending bounds the queue of a member that makes up names faster than they are synced.
	mostPending = 200_000
)

var errConnecting = errors.New("the hub is connecting")

// keepFollowing keeps the mirror current until ctx ends.
func (l *link) keepFollowing(ctx context.Context) {
	for pause := shortestPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		began := l.hub.clock.Now()
		err := l.follow(ctx)
		took := l.hub.clock.Since(began)
		if ctx.Err() == nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			l.setDown(ctx, err)
		}
		if took > listTimeout {
			pause = shortestPause
		}
		if errors.Is(err, errTooMuch) || errors.Is(err, member.ErrTooLarge) {
			l.sleep(ctx, member.WatchSeconds*time.Second) // Each try is costly.
		}
		l.sleep(ctx, pause)
	}
}

func (l *link) sleep(ctx context.Context, d time.Duration) {
	timer := l.hub.clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C():
	}
}

// setDown keeps the first of a run of like errors, so that status is not written for each.
func (l *link) setDown(ctx context.Context, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch was := l.down; {
	case err == nil && was != nil:
		klog.FromContext(ctx).Info("Member cluster reached")
		l.down, l.known = nil, true
	case err != nil && (was == nil || errors.Is(was, errConnecting) || refused(was) != refused(err)):
		l.downText = l.client().Explain(err)
		klog.FromContext(ctx).Error(errors.New(l.downText), "Member cluster lost")
		if l.down = err; was == nil {
			l.downSince = l.hub.clock.Now()
		}
	default:
		return
	}
	l.changed()
}

func refused(err error) bool { return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) }

// follow lists and then watches each kind, until one of them fails.
func (l *link) follow(ctx context.Context) error {
	watches, ctx := errgroup.WithContext(ctx)
	watches.Go(func() error {
		for _, kind := range []string{kindGroup, kindUser, kindSession} {
			version, err := l.fill(ctx, kind)
			if err != nil {
				return err
			}
			events, err := l.watch(ctx, kind, version)
			if err != nil {
				return err
			}
			watches.Go(func() error { return l.keepWatching(ctx, kind, version, events) })
		}
		// Once before, so that status never shows a member as known with nothing pending. Once after, for the syncs in between.
		l.enqueueAll()
		l.setDown(ctx, nil)
		l.enqueueAll()
		return nil
	})
	return watches.Wait()
}

// fill lists a kind into the mirror, and returns the version to watch from.
func (l *link) fill(ctx context.Context, kind string) (string, error) {
	if l.isSwamped() {
		return "", errTooMuch
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	l.mirror.beginList()
	listed, size := map[key]*held{}, 0
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := l.list(ctx, kind, options)
		if errors.Is(err, member.ErrTooLarge) && options.Limit > 1 {
			options.Limit = max(1, options.Limit/4)
			continue
		}
		if err == nil {
			err = meta.EachListItem(page, func(object runtime.Object) error {
				k, h, err := read(kind, object)
				if err == nil {
					listed[k], size = h, size+h.size
				}
				return err
			})
		}
		if size += 64 << 10; err == nil && size > mirrorBudget { // Empty pages count too.
			err = errTooMuch
		}
		if err != nil {
			return "", fmt.Errorf("listing %ss: %w", kind, err)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return page.GetResourceVersion(), l.mirror.replace(kind, page.GetResourceVersion(), listed)
		}
	}
}

// keepWatching resumes a watch that ends, as each does after a time or so many bytes.
func (l *link) keepWatching(ctx context.Context, kind, version string, events watch.Interface) error {
	for {
		reached, err := l.drain(ctx, kind, version, events)
		pause := shortestPause
		if err == nil && reached == version { // A watch that timed out unanswered looks the same as a quiet one.
			_, err = l.list(ctx, kind, metav1.ListOptions{Limit: 1})
			pause = longestPause / 4
		}
		if err == nil {
			l.sleep(ctx, pause)
			version = reached
			events, err = l.watch(ctx, kind, version)
		}
		if err != nil {
			return fmt.Errorf("watching %ss: %w", kind, err)
		}
	}
}

// drain takes in one watch, and returns the last version that it showed.
func (l *link) drain(ctx context.Context, kind, from string, events watch.Interface) (version string, _ error) {
	defer events.Stop()
	for version = from; ; {
		select {
		case <-ctx.Done():
			return version, ctx.Err()
		case event, open := <-events.ResultChan():
			if !open || event.Type == watch.Error && version != from {
				return version, nil
			}
			object, ok := event.Object.(metav1.Object)
			if !ok || event.Type == watch.Error {
				return version, apierrors.FromObject(event.Object)
			}
			if version = object.GetResourceVersion(); event.Type != watch.Bookmark {
				if err := l.observe(kind, event); err != nil {
					return version, err
				}
			}
		}
	}
}

func (l *link) isSwamped() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.pending) > mostPending
}

func (l *link) observe(kind string, event watch.Event) error {
	if l.isSwamped() {
		return errTooMuch
	}
	k, h, err := read(kind, event.Object)
	if err != nil {
		return err
	}
	was := l.mirror.get(k)
	if err := l.mirror.observe(k, h, event.Type == watch.Deleted); err != nil {
		return err
	}
	l.enqueue(k)
	// A clash has begun or ended, which changes the copies of the Group's members.
	if c := l.hub.caches; kind == kindGroup && was.isOwn() != l.mirror.get(k).isOwn() {
		l.enqueue(l.hub.concerned(caches.Get(c.Groups, cache.NewObjectName(c.Directory, k.name)))...)
	}
	return nil
}

type page interface {
	runtime.Object
	metav1.ListInterface
}

func (l *link) list(ctx context.Context, kind string, options metav1.ListOptions) (page, error) {
	switch c := l.client(); kind {
	case kindUser:
		return c.Roster.AdminV1().Users(c.Directory).List(ctx, options)
	case kindGroup:
		return c.Roster.AdminV1().Groups(c.Directory).List(ctx, options)
	default:
		options.LabelSelector = session.LabelHub
		return c.Kube.CoreV1().Secrets(c.Directory).List(ctx, options)
	}
}

func (l *link) watch(ctx context.Context, kind, version string) (watch.Interface, error) {
	options := metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: ptr.To[int64](member.WatchSeconds)}
	switch c := l.client(); kind {
	case kindUser:
		return c.Roster.AdminV1().Users(c.Directory).Watch(ctx, options)
	case kindGroup:
		return c.Roster.AdminV1().Groups(c.Directory).Watch(ctx, options)
	default:
		options.LabelSelector = session.LabelHub
		return c.Kube.CoreV1().Secrets(c.Directory).Watch(ctx, options)
	}
}
