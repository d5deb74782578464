// Package table finds the header and the rows in delimited text or an xlsx workbook. It knows nothing
// of what the columns mean.
package table

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// headerRows is how many rows, not counting empty ones, are searched for the header.
	headerRows = 30
	maxColumns = 1024
)

var (
	// ErrNoHeader means that no row scored above zero.
	ErrNoHeader = errors.New("no header")
	errTooWide  = errors.New("the table has more than 1,024 columns")
)

// Score says how good a header a row would be. Zero means that it is none.
type Score func(cells []string) int

// Table is a header and the rows below it that are not empty.
type Table struct {
	Header Row
	Rows   []Row
	// Preamble counts the rows above the header that are not empty.
	Preamble int
	// Epoch is day zero of a workbook, which stores a date as a count of days. For text it is zero.
	Epoch time.Time
}

// Row is one row, with the padding taken off its cells. It holds only the filled cells, in one string:
// as a []string, 100,000 rows that reach the last column would take 1.6 GB.
type Row struct {
	// Number is the row in a sheet, or the line in a text, from 1.
	Number int
	// Width counts the cells, empty ones too.
	Width int
	// Err says why the row could not be split into cells. It never quotes the row.
	Err error

	text    string
	columns []uint16
	// ends has the end in text of the cell in each of columns.
	ends []uint32
}

func newRow(number int, cells []string) Row {
	filled := 0
	for _, cell := range cells {
		filled += min(len(cell), 1)
	}
	r := Row{Number: number, Width: len(cells), text: strings.Join(cells, ""), columns: make([]uint16, 0, filled), ends: make([]uint32, 0, filled)}
	end := 0
	for column, cell := range cells {
		if end += len(cell); cell != "" {
			r.columns, r.ends = append(r.columns, uint16(column)), append(r.ends, uint32(end))
		}
	}
	return r
}

// Cell returns "" for a column that the row does not reach.
func (r Row) Cell(column int) string {
	i, filled := slices.BinarySearch(r.columns, uint16(column))
	switch {
	case !filled:
		return ""
	case i == 0:
		return r.text[:r.ends[0]]
	}
	return r.text[r.ends[i-1]:r.ends[i]]
}

// Cells returns a new slice of every cell.
func (r Row) Cells() []string {
	cells := make([]string, r.Width)
	for _, column := range r.columns {
		cells[column] = r.Cell(int(column))
	}
	return cells
}

// FromWorkbook reports whether each cell's column is certain. In text, a stray or missing separator
// moves the cells after it.
func (t *Table) FromWorkbook() bool { return !t.Epoch.IsZero() }

func padding(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff' }

// trim takes the padding off cells, and reports whether any is left with text.
func trim(cells []string) (filled bool) {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, padding)
		filled = filled || cells[i] != ""
	}
	return filled
}
