package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/review/history"
)

// longestPage ends a page that never fills, so that it can grow old and go.
const longestPage = 30 * 24 * time.Hour

// store is the record's ConfigMaps. Of all but each stream's newest, it keeps only a summary.
type store struct {
	core   corev1client.CoreV1Interface
	source history.Source
	// began is when this cluster's record did. It is complete up to checked, which is zero for a new one.
	began, checked time.Time
	pages          map[history.PageName]*summary
	heads          map[history.Stream]*head
	// grown is set by a write. Only then do old pages go, so that an idle controller writes nothing.
	grown bool
}

type summary struct {
	name    history.PageName
	version string
	size    int
	written time.Time
	// ended is false if all of the page's spans would have to be written again.
	ended, damaged bool
}

// head is the page that a stream is written to.
type head struct {
	history.Page
	// stored is nil while the page has yet to be made.
	stored *corev1.ConfigMap
}

// load reads the whole record, a page at a time, and calls visit for each line of this cluster's own.
func (s *store) load(ctx context.Context, source history.Source, now time.Time, visit func(history.Stream, *history.Span)) error {
	loaded := store{core: s.core, source: source, pages: map[history.PageName]*summary{}, heads: map[history.Stream]*head{}, grown: s.grown}
	err := history.List(ctx, s.core, func(name history.PageName, configMap *corev1.ConfigMap) {
		sum := &summary{name: name, version: configMap.ResourceVersion, size: history.Size(configMap), written: configMap.CreationTimestamp.Time}
		loaded.pages[name] = sum
		page, err := history.Unpack(name, configMap)
		if err == nil && name.Source == source {
			err = page.Spans(func(span *history.Span) { sum.ended = sum.ended || span.Ended != nil; visit(name.Stream, span) })
		}
		if sum.damaged = err != nil; sum.damaged {
			klog.FromContext(ctx).Error(err, "Passing over a page of the history")
		} else {
			sum.written = page.Written
		}
		switch {
		case name.Source != source:
		case sum.damaged:
			loaded.heads[name.Stream] = follow(name, now)
		default:
			loaded.heads[name.Stream] = &head{*page, configMap}
			loaded.began, loaded.checked = access.Later(loaded.began, page.Began), access.Later(loaded.checked, page.Checked)
		}
	})
	if err != nil {
		return err
	}
	loaded.began = cmp.Or(loaded.began, now)
	for _, stream := range streams {
		newest, known := loaded.heads[stream], s.heads[stream]
		if known != nil && known.stored != nil && known.Name.Source == source && (newest == nil || newest.Name.Number < known.Name.Number) {
			// Someone deleted it. Its number stays unused, so that a reader sees the hole.
			loaded.heads[stream] = follow(known.Name, now)
		} else if newest == nil {
			loaded.heads[stream] = follow(history.PageName{Source: source, Stream: stream, Number: now.Unix()}, loaded.began)
		}
	}
	*s = loaded
	return nil
}

// follow returns an empty page to come after another.
func follow(name history.PageName, from time.Time) *head {
	name.Number++
	return &head{Page: history.Page{Name: name, Header: history.Header{From: from}}}
}

type pageEvent struct {
	name    history.PageName
	version string
	deleted bool
}

// check fails if someone else has made, changed or deleted a page.
func (s *store) check(events []pageEvent) error {
	for _, event := range events {
		known := s.pages[event.name]
		if known == nil && !event.deleted || known != nil && (event.deleted || caches.Newer(event.version, known.version)) {
			return fmt.Errorf("ConfigMap %s was changed by someone else: %w", event.name, queue.ErrRetry)
		}
	}
	return nil
}

// append writes the lines, and removes from them what is stored. The last write says that the record is
// complete up to checked.
func (s *store) append(ctx context.Context, unwritten lines, now, checked time.Time) error {
	for _, stream := range streams {
		for len(unwritten[stream]) > 0 {
			h := *s.heads[stream]
			if h.stored != nil && (len(h.Lines) >= history.PageSize || now.Sub(h.From) > longestPage) {
				h = *follow(h.Name, h.Written)
			}
			rest, ended := unwritten[stream], false
			for ; len(rest) > 0 && len(h.Lines) < history.PageSize; rest = rest[1:] {
				var err error
				if h.Lines, err = history.AppendLine(h.Lines, rest[0]); err != nil {
					return err
				}
				ended = ended || rest[0].Ended != nil
			}
			h.Began, h.Written, h.Checked = s.began, now, s.checked
			if len(rest) == 0 && unwritten.count() == len(unwritten[stream]) {
				h.Checked = checked
			}
			if err := s.write(ctx, &h, ended); err != nil {
				return err
			}
			unwritten[stream] = slices.Clone(rest)
		}
	}
	return nil
}

func (s *store) write(ctx context.Context, h *head, ended bool) error {
	configMaps, configMap := s.core.ConfigMaps(adminv1.SystemNamespace), cmp.Or(h.stored.DeepCopy(), &corev1.ConfigMap{})
	err := h.Pack(configMap)
	switch {
	case err != nil:
	case h.stored != nil:
		configMap, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	default:
		if configMap, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{}); apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist: run make install", adminv1.SystemNamespace)
		}
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", adminv1.SystemNamespace, h.Name, err)
	}
	if known := s.pages[h.Name]; known != nil {
		ended = ended || known.ended
	}
	s.pages[h.Name] = &summary{name: h.Name, version: configMap.ResourceVersion, size: history.Size(configMap), written: h.Written, ended: ended}
	h.stored, s.heads[h.Name.Stream], s.checked, s.grown = configMap, h, h.Checked, true
	return nil
}

func (s *store) read(ctx context.Context, sum *summary, visit func(history.Stream, *history.Span)) error {
	configMap, err := s.core.ConfigMaps(adminv1.SystemNamespace).Get(ctx, sum.name.String(), metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading an old page of the history: %w", err)
	}
	page, err := history.Unpack(sum.name, configMap)
	if err != nil {
		return err
	}
	return page.Spans(func(span *history.Span) { visit(sum.name.Stream, span) })
}

func (s *store) delete(ctx context.Context, sum *summary) error {
	if err := s.core.ConfigMaps(adminv1.SystemNamespace).Delete(ctx, sum.name.String(), *metav1.NewRVDeletionPrecondition(sum.version)); err != nil {
		return fmt.Errorf("deleting an old page of the history: %w", err)
	}
	klog.FromContext(ctx).Info("History page deleted", "page", sum.name.String(), "lastWritten", sum.written.Format(time.RFC3339))
	delete(s.pages, sum.name)
	return nil
}
