package audit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/review/history"
	"github.com/kuberoster/roster/pkg/safetext"
)

func (v *historyView) print(out io.Writer) error {
	if len(v.Access) == 0 {
		fmt.Fprintln(out, "The record has no such access.")
	} else if err := v.accessTable(out).Flush(); err != nil {
		return err
	}
	if len(v.Events) > 0 {
		fmt.Fprintln(out)
		table := cli.NewTable(out, "WHO", "EVENT", "WHEN", "BY", "UID")
		for _, event := range v.Events {
			table.Row(event.ID, event.Cause, v.moment(event.Change), v.by(event.By), string(event.Who.UID))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(out, "\n%s\n", safetext.Lines(strings.Join(v.Notes, "\n")))
	return err
}

func (v *historyView) accessTable(out io.Writer) *cli.Table {
	table := cli.NewTable(out, "WHO", "ROLE", "WHERE", "FROM", "TO", "WHY", "BY", "ENDED", "REASON")
	for _, held := range v.Access {
		to, ended := "still held", ""
		if !held.Until.IsZero() {
			to += ", until " + v.time(held.Until)
		}
		if end := held.Ended; end != nil {
			if to, ended = v.moment(*end), end.Cause; end.By.Name != "" {
				ended += ", by " + v.by(end.By)
			}
		}
		places := held.Namespaces
		if held.Member != "" {
			places = []string{held.Member + ": " + held.Where}
		}
		for _, namespaces := range wrap(places) {
			table.Row(held.ID, held.RoleKind+"/"+held.Role, cmp.Or(strings.Join(namespaces, ","), clusterWide), v.moment(held.Began), to,
				cmp.Or(held.Why, "no grant"), v.by(held.Began.By), ended, held.Reason)
		}
	}
	return table
}

func (v *historyView) by(by author.Author) string { return access.Person(by.String(), v.directory) }

func (v *historyView) moment(change history.Change) string {
	switch {
	case !change.Inexact:
		return v.time(change.At)
	case change.NotBefore.IsZero():
		return "before " + v.time(change.At)
	}
	return "between " + v.time(change.NotBefore) + " and " + v.time(change.At)
}

// historyHeadings only ever grows at its end, because people's formulas name columns by position.
var historyHeadings = []string{
	"entry", "id", "uid", "roleKind", "role", "namespace", "why", "group", "grant", "request", "approvers", "reason", "until",
	"from", "fromEarliest", "fromCause", "fromBy", "fromByVerified", "to", "toEarliest", "toCause", "toBy", "toByVerified",
	"cluster", "generatedAt", "recordSince", "notes", "member",
}

// writeCSV writes a line for each role in each place, and one for each event. The notes are on the first,
// which is there even if nothing was found.
func (v *historyView) writeCSV(out io.Writer) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return err
	}
	w, notes := csv.NewWriter(out), strings.Join(v.Notes, " ")
	about := []string{v.Cluster, stamp(v.GeneratedAt), stamp(v.Reach.Since)}
	write := func(entry string, held *heldRole, place string, from, to *history.Change) {
		request := cmp.Or(held.Request, &history.Request{})
		cells := make([]string, 0, len(historyHeadings))
		cells = append(cells, entry, held.ID, string(held.Who.UID), held.RoleKind, held.Role, place, held.Why, held.Group, held.Grant,
			request.ID, strings.Join(request.Approvers, ", "), held.Reason, stamp(held.Until))
		cells = append(append(appendChange(appendChange(cells, from), to), about...), notes, held.Member)
		for i, cell := range cells {
			cells[i] = safetext.Cell(cell)
		}
		_, notes = w.Write(cells), "" // Error tells.
	}
	_ = w.Write(historyHeadings)
	for i := range v.Access {
		held := &v.Access[i]
		if len(held.Namespaces) == 0 {
			write("access", held, cmp.Or(held.Where, clusterWide), &held.Began, held.Ended)
		}
		for _, namespace := range held.Namespaces {
			write("access", held, namespace, &held.Began, held.Ended)
		}
	}
	for _, event := range v.Events {
		write(event.Cause, &heldRole{ID: event.ID, Who: event.Who}, "", &event.Change, nil)
	}
	if notes != "" {
		write("none", &heldRole{}, "", nil, nil)
	}
	w.Flush()
	return w.Error()
}

func appendChange(cells []string, change *history.Change) []string {
	if change == nil {
		return append(cells, "", "", "", "", "")
	}
	return append(cells, stamp(change.At), stamp(change.Earliest()), change.Cause, change.By.Name, strconv.FormatBool(change.By.Verified))
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
