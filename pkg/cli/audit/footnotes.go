package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/phrase"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

// mostNames is how many subjects a footnote names before it only counts them.
const mostNames = 5

// footnotes hold what is too long for a table's cell: the paths to cluster-admin, and what patterns passed over.
type footnotes struct {
	paths      map[access.Target]access.Path
	passedOver map[string]*passedOver
}

type passedOver struct {
	path    access.Path
	holders []string
}

func (f *footnotes) add(holder *review.Holder) {
	if f.paths == nil {
		f.paths, f.passedOver = map[access.Target]access.Path{}, map[string]*passedOver{}
	}
	for i := range holder.Access {
		if entry := &holder.Access[i]; entry.Administrator {
			f.paths[entry.Target()] = *entry.Path
		}
	}
	for _, passed := range holder.PassedOver {
		text := passed.Why + ": " + passed.String()
		if f.passedOver[text] == nil {
			f.passedOver[text] = &passedOver{path: passed.Path}
		}
		f.passedOver[text].holders = append(f.passedOver[text].holders, holder.ID)
	}
}

// text starts each of its sections with an empty line.
func (f *footnotes) text(withNames bool) string {
	var out strings.Builder
	steps := func(path access.Path, first, rest string) {
		for _, step := range path {
			out.WriteString(first + safetext.Line(step) + "\n")
			first = rest
		}
	}
	if len(f.paths) > 0 {
		out.WriteString("\nHow a role makes an administrator:\n")
	}
	for _, path := range slices.SortedFunc(maps.Values(f.paths), slices.Compare) {
		steps(path, "  ", "    ")
	}
	if len(f.passedOver) > 0 {
		out.WriteString("\nPatterns pass over these. To give one, name the namespace exactly.\n")
	}
	for _, text := range slices.Sorted(maps.Keys(f.passedOver)) {
		passed := f.passedOver[text]
		if withNames {
			text += " (" + phrase.Few(passed.holders, mostNames) + ")"
		}
		out.WriteString("  " + safetext.Line(text) + "\n")
		steps(passed.path, "    ", "    ")
	}
	return out.String()
}
