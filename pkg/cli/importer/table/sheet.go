package table

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// cellOverhead is what a Row needs for a cell, beside its text.
const cellOverhead = 6

var errPlace = damaged(errors.New("a row or a cell is out of place"))

// sheetReader gathers a sheet's filled rows from its XML.
type sheetReader struct {
	*workbook
	score Score
	rows  []Row
	// uncomputed is the first formula that has no result. It matters only if the sheet lists people.
	uncomputed error

	// number and cells are those of the row in hand, and column is that of the cell in hand, from 1.
	number, column int
	cells          []string
	cell           cell
}

func (w *workbook) read(s sheet, score Score) (*Table, error) {
	r := &sheetReader{workbook: w, score: score}
	if err := w.walk(s.part, r.visit); err != nil {
		return nil, err
	}
	header, ok := r.header()
	switch {
	case !ok:
		return nil, ErrNoHeader
	case r.uncomputed != nil:
		return nil, r.uncomputed
	case len(r.rows[header+1:]) > batch.MaxEntries:
		return nil, batch.ErrTooMany
	}
	return &Table{Header: r.rows[header], Rows: r.rows[header+1:], Preamble: header, Epoch: w.epoch}, nil
}

func (r *sheetReader) header() (index int, ok bool) {
	best := 0
	for i, row := range r.rows[:min(len(r.rows), headerRows)] {
		if score := r.score(row.Cells()); score > best {
			index, best = i, score
		}
	}
	return index, best > 0
}

func (r *sheetReader) visit(section string, token xml.Token) error {
	start, _ := token.(xml.StartElement)
	end, _ := token.(xml.EndElement)
	switch {
	case start.Name.Local == "mergeCell":
		return r.fillMerged(attribute(start, "ref"))
	case section != "sheetData":
		return nil
	case start.Name.Local == "row":
		return r.startRow(attribute(start, "r"))
	case start.Name.Local == "c":
		r.cell = cell{place: attribute(start, "r"), kind: attribute(start, "t"), style: attribute(start, "s")}
	case start.Name.Local == "f":
		r.cell.formula = true
	case end.Name.Local == "c":
		return r.endCell()
	case end.Name.Local == "row":
		return r.endRow()
	}
	return r.cell.text.add(token)
}

// startRow takes a row's number, which may be left out.
func (r *sheetReader) startRow(place string) error {
	number, err := strconv.Atoi(cmp.Or(place, strconv.Itoa(r.number+1)))
	if err != nil || number <= r.number {
		return errPlace
	}
	r.number, r.column = number, 0
	return nil
}

func (r *sheetReader) endCell() error {
	if r.column++; r.cell.place != "" {
		r.column, _ = parsePlace(r.cell.place)
	}
	if r.uncomputed == nil && r.cell.isUncomputed() {
		r.uncomputed = fmt.Errorf("the formula in %.12s has no stored result; open the workbook in a spreadsheet and save it",
			cmp.Or(r.cell.place, "row "+strconv.Itoa(r.number)))
	}
	value, err := r.value(&r.cell)
	switch value = strings.TrimFunc(value, padding); {
	case err != nil || value == "":
		return err
	case r.column == 0:
		return errPlace
	case r.column > maxColumns:
		return errTooWide
	}
	r.cells = withCell(r.cells, r.column, value)
	return r.keep(len(value) + cellOverhead)
}

func (r *sheetReader) endRow() error {
	switch {
	case len(r.cells) == 0:
		return nil
	case len(r.rows) == batch.MaxEntries+headerRows:
		return batch.ErrTooMany
	}
	r.rows, r.cells = append(r.rows, newRow(r.number, r.cells)), r.cells[:0]
	if len(r.rows) == headerRows {
		if _, ok := r.header(); !ok {
			return ErrNoHeader
		}
	}
	return nil
}

// fillMerged gives each row of a merged cell its value: one end date beside a whole team ends them all.
func (r *sheetReader) fillMerged(area string) error {
	from, to, _ := strings.Cut(area, ":")
	column, top := parsePlace(from)
	_, bottom := parsePlace(cmp.Or(to, from))
	if column == 0 || top == 0 || bottom == 0 {
		return errPlace
	}
	first, found := slices.BinarySearchFunc(r.rows, top, func(row Row, number int) int { return cmp.Compare(row.Number, number) })
	if !found || column > r.rows[first].Width {
		return nil
	}
	value := r.rows[first].Cell(column - 1)
	for i := first + 1; value != "" && i < len(r.rows) && r.rows[i].Number <= bottom; i++ {
		if err := r.keep(len(value) + cellOverhead); err != nil {
			return err
		}
		r.rows[i] = newRow(r.rows[i].Number, withCell(r.rows[i].Cells(), column, value))
	}
	return nil
}

func withCell(cells []string, column int, value string) []string {
	cells = append(cells, make([]string, max(0, column-len(cells)))...)
	cells[column-1] = value
	return cells
}

// parsePlace reads "B7" as 2 and 7. What it cannot read is 0.
func parsePlace(place string) (column, row int) {
	digits := strings.TrimLeft(place, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	if letters := place[:len(place)-len(digits)]; len(letters) <= 3 {
		for _, letter := range letters {
			column = column*26 + int(letter-'A') + 1
		}
	}
	row, _ = strconv.Atoi(digits)
	return column, max(row, 0)
}
