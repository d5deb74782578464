package table

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// MaxUnpackedBytes is the most that a workbook may hold once unpacked.
const MaxUnpackedBytes = 256 << 20

// digitPattern is a number format such as 00000 or +0 000-000, which shows what a cell's number has lost.
var digitPattern = regexp.MustCompile(`^("[^"]*"|\\.|[-0#+() ])*[0#]("[^"]*"|\\.|[-0#+() ])*$`)

// ReadWorkbook reads the named sheet of an xlsx file, or with no name the one visible sheet that has a header.
func ReadWorkbook(data []byte, sheet string, score Score) (*Table, error) {
	found, err := survey(data)
	if err != nil {
		return nil, err
	}
	if sheet == "" && found.longest > batch.MaxEntries+headerRows {
		return nil, batch.ErrTooMany
	}
	// With equal limits nothing is unpacked into a temporary file, where passwords could be left behind.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxUnpackedBytes, UnzipXMLSizeLimit: MaxUnpackedBytes})
	if err != nil {
		return nil, damaged(err)
	}
	defer file.Close()
	book := workbook{File: file, score: score, rowsMerged: found.rowsMerged}
	book.dropNumberFormats()

	// excelize takes an error in a sheet's XML for the sheet's end.
	var sheets [][]byte
	file.Pkg.Range(func(_, part any) bool {
		if content, ok := part.([]byte); ok && isSheet(content) {
			sheets = append(sheets, content)
		}
		return true
	})
	wellFormed := make(chan error, 1)
	go func() { wellFormed <- book.checkXML(sheets) }()
	t, err := book.choose(sheet)
	if err := <-wellFormed; err != nil {
		return nil, damaged(err)
	}
	return t, err
}

func (w workbook) checkXML(parts [][]byte) error {
	for _, part := range parts {
		decoder := xml.NewDecoder(bytes.NewReader(part))
		decoder.CharsetReader = w.CharsetReader
		var err error
		for err == nil {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			return errors.New("a sheet's XML is malformed") // The decoder's error may quote a cell.
		}
	}
	return nil
}

func (w workbook) choose(sheet string) (*Table, error) {
	names := w.GetSheetList()
	if sheet != "" {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, sheet) }) {
			return nil, fmt.Errorf("there is no sheet %q; the workbook has %q", sheet, names)
		}
		return w.read(sheet)
	}
	var t *Table
	for _, name := range names {
		if visible, err := w.GetSheetVisible(name); err != nil || !visible {
			continue
		}
		next, err := w.read(name)
		switch {
		case errors.Is(err, ErrNoHeader):
		case err != nil:
			return nil, err
		case t != nil:
			return nil, fmt.Errorf("the sheets %q and %q both list people; choose one with --sheet", sheet, name)
		default:
			t, sheet = next, name
		}
	}
	if t == nil {
		return nil, ErrNoHeader
	}
	return t, nil
}

func damaged(err error) error {
	return fmt.Errorf("the file is damaged, or is no xlsx workbook: %w", err)
}

type workbook struct {
	*excelize.File
	score      Score
	rowsMerged bool
}

// dropNumberFormats makes cells read as their values. Formatted, a date would lose its century or
// become ambiguous, and a phone number would turn into 8.6E+12.
func (w workbook) dropNumberFormats() {
	if w.Styles == nil || w.Styles.CellXfs == nil {
		return
	}
	keep := map[int]bool{}
	if w.Styles.NumFmts != nil {
		for _, format := range w.Styles.NumFmts.NumFmt {
			keep[format.NumFmtID] = digitPattern.MatchString(format.FormatCode)
		}
	}
	none := -1
	for i, style := range w.Styles.CellXfs.Xf {
		if style.NumFmtID == nil || !keep[*style.NumFmtID] {
			w.Styles.CellXfs.Xf[i].NumFmtID = &none
		}
	}
}

func (w workbook) read(sheet string) (*Table, error) {
	rows, err := w.filledRows(sheet)
	if err != nil {
		return nil, err
	}
	if w.rowsMerged {
		if err := w.fillMerged(sheet, rows); err != nil {
			return nil, damaged(err)
		}
	}
	header, ok := w.header(rows)
	if !ok {
		return nil, ErrNoHeader
	}
	t := &Table{Header: rows[header], Rows: rows[header+1:], Preamble: header, Epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	if len(t.Rows) > batch.MaxEntries {
		return nil, batch.ErrTooMany
	}
	properties, err := w.GetWorkbookProps()
	if err != nil {
		return nil, damaged(err)
	}
	if properties.Date1904 != nil && *properties.Date1904 {
		t.Epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return t, nil
}

func (w workbook) header(rows []Row) (index int, ok bool) {
	best := 0
	for i, row := range rows[:min(len(rows), headerRows)] {
		if score := w.score(row.Cells()); score > best {
			index, best = i, score
		}
	}
	return index, best > 0
}

func (w workbook) filledRows(sheet string) ([]Row, error) {
	cursor, err := w.Rows(sheet)
	if err != nil {
		return nil, damaged(err)
	}
	defer cursor.Close()
	var rows []Row
	for number := 1; cursor.Next(); number++ {
		cells, err := cursor.Columns()
		switch {
		case err != nil:
			return nil, damaged(err)
		case !trim(cells):
			continue
		case len(cells) > maxColumns:
			return nil, errTooWide
		case len(rows) == batch.MaxEntries+headerRows:
			return nil, batch.ErrTooMany
		}
		if rows = append(rows, newRow(number, cells)); len(rows) == headerRows {
			if _, ok := w.header(rows); !ok {
				return nil, ErrNoHeader
			}
		}
	}
	if err := cursor.Error(); err != nil {
		return nil, damaged(err)
	}
	return rows, nil
}

// fillMerged gives each row of a merged cell its value: one end date beside a whole team ends them all.
func (w workbook) fillMerged(sheet string, rows []Row) error {
	ranges, err := w.GetMergeCells(sheet, true)
	if err != nil {
		return err
	}
	for _, merged := range ranges {
		column, top, topErr := excelize.CellNameToCoordinates(merged.GetStartAxis())
		_, bottom, bottomErr := excelize.CellNameToCoordinates(merged.GetEndAxis())
		if err := errors.Join(topErr, bottomErr); err != nil {
			return err
		}
		first, found := slices.BinarySearchFunc(rows, top, func(row Row, number int) int { return row.Number - number })
		if !found || rows[first].Cell(column-1) == "" {
			continue
		}
		for i := first + 1; i < len(rows) && rows[i].Number <= bottom; i++ {
			cells := append(rows[i].Cells(), make([]string, max(0, column-rows[i].Width))...)
			cells[column-1] = rows[first].Cell(column - 1)
			rows[i] = newRow(rows[i].Number, cells)
		}
	}
	return nil
}
