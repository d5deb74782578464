package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

var csvHeadings = []string{
	"kind", "id", "nickname", "email", "status", "problems", "roleKind", "role", "namespace", "state",
	"why", "group", "grant", "binding", "reason", "until", "administrator", "neverEnds", "endsSoon",
}

// WriteCSV writes a line for each role in each place, and one for each subject that holds nothing.
func (r *Report) WriteCSV(out io.Writer) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return err
	}
	w := csv.NewWriter(out)
	if err := w.Write(csvHeadings); err != nil {
		return err
	}
	for _, holder := range r.Subjects {
		entries := holder.Access
		if len(entries) == 0 {
			entries = []review.Entry{{}}
		}
		for i := range entries {
			if err := w.Write(csvRecord(holder, &entries[i])); err != nil {
				return err
			}
		}
	}
	w.Flush()
	return w.Error()
}

func csvRecord(holder *review.Holder, entry *review.Entry) []string {
	var place, until string
	if entry.Role != "" {
		place = cmp.Or(entry.Namespace, "(cluster-wide)") // No namespace can have that name.
	}
	if !entry.Until.IsZero() {
		until = entry.Until.Format(time.RFC3339)
	}
	record := []string{
		holder.Kind, holder.ID, holder.Nickname, holder.Email, holder.Status, strings.Join(holder.Problems, " | "),
		entry.RoleKind, entry.Role, place, string(entry.State), entry.Why, entry.Group, entry.Grant, entry.Binding, entry.Reason, until,
		strconv.FormatBool(entry.Administrator), strconv.FormatBool(entry.NeverEnds), strconv.FormatBool(entry.EndsSoon),
	}
	for i := range record {
		record[i] = safetext.Cell(record[i])
	}
	return record
}
