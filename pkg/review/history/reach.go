package history

import (
	"maps"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
)

// Reach says how much an answer can be relied on.
type Reach struct {
	// Since is how far back the record is complete, but for Gaps. It is zero if there is no record.
	Since time.Time `json:"since,omitzero"`
	// IndirectSince and MinorSince are Since for the streams that go first when the record is full.
	IndirectSince time.Time `json:"indirectSince,omitzero"`
	MinorSince    time.Time `json:"minorSince,omitzero"`
	// LastWritten is when the controller last had something to add.
	LastWritten time.Time `json:"lastWritten,omitzero"`
	// Gaps are the times between a backup and the first record of the cluster that it was restored to.
	Gaps []Gap `json:"gaps,omitempty"`
	// Damaged has the error of each page that could not be read.
	Damaged []string `json:"damaged,omitempty"`
}

// Gap is a time of which nothing is known.
type Gap struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// source sums up one cluster's pages.
type source struct {
	began, checked, stored time.Time
	// since is how far back each stream is complete, if that is not to the beginning.
	since map[Stream]time.Time
}

func summarize(pages []*read) map[Source]*source {
	sources := map[Source]*source{}
	var before PageName
	for _, page := range pages {
		s := sources[page.name.Source]
		if s == nil {
			s = &source{since: map[Stream]time.Time{}}
			sources[page.name.Source] = s
		}
		if s.stored = access.Later(s.stored, page.stored); page.err != nil {
			continue
		}
		s.began, s.checked = access.Later(s.began, page.header.Began), access.Later(s.checked, page.header.Checked)
		if before.Number++; before != page.name && page.header.From.After(page.header.Began) {
			s.since[page.name.Stream] = page.header.From
		}
		before = page.name
	}
	return sources
}

// reach goes back from this cluster's record through those that were restored, for as long as they are whole.
func reach(sources map[Source]*source, own Source, pages []*read) (r Reach) {
	for _, page := range pages {
		if page.err != nil {
			r.Damaged = append(r.Damaged, page.err.Error())
		} else {
			r.LastWritten = access.Later(r.LastWritten, page.header.Written)
		}
	}
	newestFirst := slices.SortedFunc(maps.Values(sources), func(a, b *source) int { return b.began.Compare(a.began) })
	r.Since, r.Gaps = reachOf(Main, newestFirst, sources[own])
	r.IndirectSince, _ = reachOf(Indirect, newestFirst, sources[own])
	r.MinorSince, _ = reachOf(Minor, newestFirst, sources[own])
	return r
}

func reachOf(stream Stream, newestFirst []*source, own *source) (from time.Time, gaps []Gap) {
	for _, s := range newestFirst {
		since, cut := s.since[stream]
		if s.began.IsZero() || cut && s != own {
			// A restored record's open spans are not written again, so none of it is complete once a page has gone.
			break
		}
		if s.checked.Before(from) {
			gaps = append(gaps, Gap{s.checked, from})
		}
		if from = access.Later(since, s.began); cut {
			break
		}
	}
	return from, gaps
}
