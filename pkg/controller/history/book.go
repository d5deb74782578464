package history

import (
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review/history"
)

const (
	// Changes to one subject share a line if they differ only in the namespace, and come within together.
	together = time.Second
	// mostPlaces keeps a line small beside a page.
	mostPlaces = 500
)

// streams is in the order of writing. When the record is full, the last one goes first.
var streams = []history.Stream{history.Main, history.Indirect, history.Minor}

type lines map[history.Stream][]*history.Span

func (l lines) count() (n int) {
	for _, spans := range l {
		n += len(spans)
	}
	return n
}

// book has the spans that are open, and the lines that bring the stored record up to date with them.
type book struct {
	open      openSpans
	unwritten lines
	// batch has the unwritten lines that more places may still be added to.
	batch  map[rbacv1.Subject][]*history.Span
	lastID int64
	// remoteDue has when to look again at a subject's spans in member clusters. It may be nil.
	remoteDue map[rbacv1.Subject]time.Time
}

// replay takes in a line that is stored, or about to be.
func (b *book) replay(stream history.Stream, line *history.Span) {
	b.lastID = max(b.lastID, line.ID)
	b.open.apply(stream, line)
}

// resume takes over lines that may or may not have been stored.
func (b *book) resume(unwritten lines) {
	for stream, spans := range unwritten {
		b.unwritten[stream] = spans
		for _, line := range spans {
			b.replay(stream, line)
		}
	}
}

// carry writes again what is still open of a line whose page is about to go.
func (b *book) carry(stream history.Stream, line *history.Span) {
	if still := b.open.stillOpen(line); len(still) > 0 && line.Ended == nil {
		b.unwritten[stream] = append(b.unwritten[stream], line.In(still))
	}
}

// begin opens a span, which has one place and no ID yet.
func (b *book) begin(stream history.Stream, span history.Span) {
	b.add(stream, &span, func(line *history.Span) bool {
		return line.Ended == nil && line.Who == span.Who && line.Role == span.Role && line.RoleKind == span.RoleKind &&
			line.Equal(span.Terms) && alike(line.Began, span.Began)
	})
}

// end closes one place of a span.
func (b *book) end(o *open, place string, ended history.Change) {
	// A change that a comparison has entered already may be heard of afterwards.
	if earliest := o.Began.Earliest(); ended.Earliest().Before(earliest) {
		if ended.At = access.Later(ended.At, earliest); ended.Inexact {
			ended.NotBefore = earliest
		}
	}
	span := o.In([]string{place})
	span.Ended = &ended
	b.add(o.stream, span, func(line *history.Span) bool {
		return line.Ended != nil && line.ID == span.ID && alike(*line.Ended, ended)
	})
}

func alike(a, b history.Change) bool {
	return a.Cause == b.Cause && a.By == b.By && a.Inexact == b.Inexact && a.NotBefore.Equal(b.NotBefore) && a.At.Sub(b.At).Abs() <= together
}

// add puts a span of one place on a line that it fits, or else on its own.
func (b *book) add(stream history.Stream, span *history.Span, fits func(line *history.Span) bool) {
	subject := subjectOf(span.Who)
	i := slices.IndexFunc(b.batch[subject], func(line *history.Span) bool {
		return fits(line) && len(line.Namespaces) < mostPlaces && !slices.Contains(line.Namespaces, span.Places()[0])
	})
	if i >= 0 && len(span.Namespaces) > 0 {
		line := b.batch[subject][i]
		span.ID, line.Namespaces = line.ID, append(line.Namespaces, span.Namespaces...)
		if span.Began = line.Began; span.Ended != nil {
			line.Ended.At = access.Later(line.Ended.At, span.Ended.At)
		}
	} else {
		if span.Ended == nil {
			// Counting from the time keeps the IDs of two clusters' records apart.
			b.lastID = max(b.lastID+1, span.Began.At.UnixMicro())
			span.ID = b.lastID
		}
		b.unwritten[stream] = append(b.unwritten[stream], span)
		if len(span.Namespaces) > 0 {
			b.batch[subject] = append(b.batch[subject], span)
		}
	}
	b.replay(stream, span)
}
