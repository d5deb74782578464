package history

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kuberoster/roster/pkg/access"
)

// Query picks from the record. Its zero value picks everything.
type Query struct {
	// Who, if set, picks subjects. It must be safe for concurrent use.
	Who func(Who) bool
	// In picks what applied in a namespace, cluster-wide roles included.
	In string
	// Since and Until pick what may have been held at any time between them.
	Since, Until time.Time
}

// Answer is what a Query picked, oldest first.
type Answer struct {
	Reach Reach
	// Access has the spans of roles. With Query.In they list no other namespace.
	Access []*Span
	// Events are what became of Users. With Query.In they are only of those in Access.
	Events []Event
}

// Event is a User's creation, suspension, expiry, return or deletion. Cause says which.
type Event struct {
	Who Who
	Change
}

// read is what a Query needs of one page.
type read struct {
	name   PageName
	header Header
	// stored is when the ConfigMap was made.
	stored time.Time
	spans  []*Span
	err    error
}

// Read answers a Query. A page that cannot be read is no error: Reach tells of it.
func Read(ctx context.Context, core corev1client.CoreV1Interface, q Query) (*Answer, error) {
	own, err := ownSource(ctx, core)
	if err != nil {
		return nil, err
	}
	var pages []*read
	var unpacking errgroup.Group
	unpacking.SetLimit(runtime.GOMAXPROCS(0))
	err = List(ctx, core, func(name PageName, configMap *corev1.ConfigMap) {
		r := &read{name: name, stored: configMap.CreationTimestamp.Time}
		pages = append(pages, r)
		unpacking.Go(func() error { r.err = q.scan(r, configMap); return nil })
	})
	if _ = unpacking.Wait(); err != nil { // Each page has its own outcome.
		return nil, err
	}

	answer, sources := &Answer{}, summarize(pages)
	answer.Reach = reach(sources, own, pages)
	for span, source := range merge(pages) {
		if span.Ended == nil && source != own {
			moved := sources[source]
			span.Ended = &Change{At: access.Later(moved.stored, moved.checked).UTC(), Inexact: true, NotBefore: moved.checked, Cause: CauseRestored}
		}
		if span.Role == "" {
			answer.addEvents(span, q)
		} else if q.overlaps(span.Began, span.Ended) {
			answer.Access = append(answer.Access, span)
		}
	}
	answer.finish(q)
	return answer, nil
}

func (q Query) scan(r *read, configMap *corev1.ConfigMap) error {
	page, err := Unpack(r.name, configMap)
	if err != nil {
		return err
	}
	r.header = page.Header
	return page.Spans(func(span *Span) {
		if q.Who != nil && !q.Who(span.Who) || q.In != "" && span.Member != "" {
			return
		}
		if q.In != "" && len(span.Namespaces) > 0 {
			if !slices.Contains(span.Namespaces, q.In) {
				return
			}
			span.Namespaces = []string{q.In}
		}
		r.spans = append(r.spans, span)
	})
}

// merge yields each place of each span once: as it ended or, if it has not, as it began. A line may be
// there twice, after a write whose reply was lost.
func merge(pages []*read) func(yield func(*Span, Source) bool) {
	type key struct {
		id    int64
		place string
	}
	return func(yield func(*Span, Source) bool) {
		seen := map[key]bool{}
		for _, ended := range []bool{true, false} {
			for _, page := range pages {
				for _, span := range page.spans {
					if (span.Ended != nil) != ended {
						continue
					}
					fresh := slices.DeleteFunc(span.Places(), func(place string) bool {
						known := seen[key{span.ID, place}]
						seen[key{span.ID, place}] = true
						return known
					})
					if len(span.Namespaces) > 0 {
						span.Namespaces = fresh
					}
					if len(fresh) > 0 && !yield(span, page.name.Source) {
						return
					}
				}
			}
		}
	}
}

// overlaps gives an inexact time the benefit of the doubt. ended is nil for "not yet".
func (q Query) overlaps(began Change, ended *Change) bool {
	return (q.Until.IsZero() || !began.Earliest().After(q.Until)) && (ended == nil || !ended.At.Before(q.Since))
}

// addEvents needs no other end than a deletion, since each of those begins the next span.
func (a *Answer) addEvents(span *Span, q Query) {
	if q.overlaps(span.Began, &span.Began) {
		a.Events = append(a.Events, Event{span.Who, span.Began})
	}
	if end := span.Ended; end != nil && end.Cause == CauseDeleted && q.overlaps(*end, end) {
		a.Events = append(a.Events, Event{span.Who, *end})
	}
}

func (a *Answer) finish(q Query) {
	held := map[Who]bool{}
	for _, span := range a.Access {
		held[span.Who] = true
		slices.Sort(span.Namespaces)
	}
	slices.SortFunc(a.Access, func(x, y *Span) int {
		if order := x.Began.At.Compare(y.Began.At); order != 0 {
			return order
		}
		return cmp.Or(x.Who.compare(y.Who), cmp.Compare(x.ID, y.ID), slices.Compare(x.Namespaces, y.Namespaces))
	})
	a.Events = slices.DeleteFunc(a.Events, func(e Event) bool { return q.In != "" && !held[e.Who] })
	// Nothing follows a deletion, even in the same millisecond.
	rank := map[string]int{CauseDeleted: 1}
	slices.SortStableFunc(a.Events, func(x, y Event) int {
		return cmp.Or(x.At.Compare(y.At), x.Who.compare(y.Who), rank[x.Cause]-rank[y.Cause], strings.Compare(x.Cause, y.Cause))
	})
	// A User's first access moves its span to the main stream, which then has the same beginning.
	a.Events = slices.CompactFunc(a.Events, func(x, y Event) bool { return x.Who == y.Who && x.At.Equal(y.At) && x.Cause == y.Cause })
}

func (w Who) compare(other Who) int {
	return cmp.Or(strings.Compare(w.Namespace, other.Namespace), strings.Compare(w.Name, other.Name), cmp.Compare(w.UID, other.UID))
}
