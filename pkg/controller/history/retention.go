package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review/history"
)

const (
	// retention is how long a span is kept after its end.
	retention = 400 * 24 * time.Hour
	// limit is how many bytes all pages may take.
	limit = 32 << 20
)

// surplus returns the next page to go, or nil. It is always the oldest of its stream: the line that ends
// a span must outlast the one that began it.
func (s *store) surplus(now time.Time) *summary {
	if !s.grown {
		return nil
	}
	// The pages that could go: restored ones first, and never one that is being written to.
	candidates := map[history.Stream][]*summary{}
	total, size, lastWritten := 0, map[history.Stream]int{}, map[history.Source]time.Time{}
	for _, page := range slices.SortedFunc(maps.Values(s.pages), s.oldestFirst) {
		stream := page.name.Stream
		total += page.size
		size[stream] += page.size
		lastWritten[page.name.Source] = access.Later(lastWritten[page.name.Source], page.written)
		if page.name != s.heads[stream].Name {
			candidates[stream] = append(candidates[stream], page)
		}
	}

	for _, stream := range streams {
		var before history.Source
		for _, page := range candidates[stream] {
			written := page.written
			if page.name.Source != s.source {
				written = lastWritten[page.name.Source] // Its open spans lasted until then.
			}
			if page.name.Source != before && now.Sub(written) > retention {
				return page
			}
			before = page.name.Source
		}
	}

	frees := func(page *summary) bool { return page.ended || page.damaged || page.name.Source != s.source }
	lesser := 0
	for _, stream := range slices.Backward(streams) {
		// Open spans cannot go. However many the lesser streams have, they leave the others three quarters.
		if total-lesser+min(lesser, limit/4) > limit && slices.ContainsFunc(candidates[stream], frees) {
			return candidates[stream][0]
		}
		lesser += size[stream]
	}
	s.grown = false
	return nil
}

func (s *store) oldestFirst(a, b *summary) int {
	own := func(page *summary) int {
		if page.name.Source == s.source {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(own(a), own(b)), cmp.Compare(a.name.Source, b.name.Source), cmp.Compare(a.name.Number, b.name.Number))
}
