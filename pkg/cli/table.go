package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kuberoster/roster/pkg/safetext"
)

// Table lines up columns as kubectl does. People's text is safe in it, and looks best in the last
// column, since some scripts are twice as wide.
type Table struct {
	out  *bufio.Writer
	tabs *tabwriter.Writer
}

// NewTable starts a table. Nothing is written until Flush.
func NewTable(out io.Writer, headings ...string) *Table {
	t := &Table{out: bufio.NewWriter(out)}
	t.tabs = tabwriter.NewWriter(t.out, 0, 0, 3, ' ', 0)
	t.Row(headings...)
	return t
}

// Row adds a row. An empty cell shows as a dash.
func (t *Table) Row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if safe[i] = safetext.Line(cell); cell == "" {
			safe[i] = "-"
		}
	}
	fmt.Fprintln(t.tabs, strings.Join(safe, "\t"))
}

// Flush writes the table.
func (t *Table) Flush() error {
	if err := t.tabs.Flush(); err != nil {
		return err
	}
	return t.out.Flush()
}
