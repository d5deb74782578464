package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

// csvHeadings only ever grows at its end, because people's formulas name columns by position.
var csvHeadings = []string{
	"kind", "id", "nickname", "email", "status", "problems", "roleKind", "role", "namespace", "state",
	"why", "group", "grant", "binding", "reason", "until", "administrator", "neverEnds", "endsSoon",
	"cluster", "generatedAt", "groups", "reads", "writes", "readsSecrets", "pattern", "path",
	"signsInWith", "secondFactor", "lastSignIn", "lastSeen", "use", "longLived", "passedOver", "notes",
	"member", "unconfirmed",
}

// WriteCSV writes a line for each role in each place, and one for each subject that holds nothing. What a
// subject's patterns passed over is on its first line, and the report's notes are on the first line of all.
func (r *Report) WriteCSV(out io.Writer) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return err
	}
	w := &cellWriter{Writer: csv.NewWriter(out)}
	if err := w.write(csvHeadings...); err != nil {
		return err
	}
	generatedAt, notes, flag := timestamp(r.GeneratedAt), strings.Join(r.Notes, " "), strconv.FormatBool
	for holder := range r.Holders {
		problems, groups, passedOver := strings.Join(holder.Problems, " | "), strings.Join(holder.Groups, ", "), passedOverBy(holder)
		s := cmp.Or(holder.SignIn, &review.SignIn{})
		ways, lastSignIn, longLived := strings.Join(s.Ways, ", "), timestamp(s.LastSignIn), strings.Join(s.LongLived, ", ")
		entries := holder.Access
		for _, remote := range holder.RemoteAccess {
			entry := remote.Row().Entry
			entry.Namespace = remote.Where
			entries = append(slices.Clip(entries), entry)
		}
		unconfirmed := strings.Join(holder.Unconfirmed, ", ")
		if len(entries) == 0 {
			entries = []review.Entry{{}}
		}
		for i := range entries {
			e := &entries[i]
			var place, path, member string
			cluster := r.Cluster
			if j := i - len(holder.Access); j >= 0 && j < len(holder.RemoteAccess) {
				member = holder.RemoteAccess[j].Cluster
				cluster = member
			}
			if e.Role != "" {
				place = cmp.Or(e.Namespace, "(cluster-wide)") // No namespace can have that name.
			}
			if e.Path != nil {
				path = e.Path.String()
			}
			if err := w.write(
				holder.Kind, holder.ID, holder.Nickname, holder.Email, holder.Status, problems, e.RoleKind, e.Role, place, string(e.State),
				e.Why, e.Group, e.Grant, e.Binding, e.Reason, timestamp(e.Until), flag(e.Administrator), flag(e.NeverEnds), flag(e.EndsSoon),
				cluster, generatedAt, groups, flag(e.Reads), flag(e.Writes), flag(e.ReadsSecrets), e.Pattern, path,
				ways, string(s.SecondFactor), lastSignIn, s.LastSeen, string(s.Use), longLived, passedOver, notes, member, unconfirmed,
			); err != nil {
				return err
			}
			passedOver, notes = "", ""
		}
	}
	w.Flush()
	return w.Error()
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func passedOverBy(holder *review.Holder) string {
	var all []string
	for _, passed := range holder.PassedOver {
		all = append(all, passed.Why+": "+passed.String())
	}
	return strings.Join(all, " | ")
}

// cellWriter keeps people's text from acting as a formula. Most cells repeat the one above, and are not
// looked at again.
type cellWriter struct {
	*csv.Writer
	above, safe []string
}

func (w *cellWriter) write(cells ...string) error {
	if w.safe == nil {
		w.above, w.safe = make([]string, len(cells)), make([]string, len(cells))
	}
	for i, cell := range cells {
		if cell != w.above[i] {
			w.above[i], w.safe[i] = cell, safetext.Cell(cell)
		}
	}
	return w.Write(w.safe)
}
