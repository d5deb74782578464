package table

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// maxHeaderBytes bounds the search for the header, which reads each line once for every separator.
const maxHeaderBytes = 64 << 10

var (
	errQuote = errors.New(`a quote (") is not closed, or is not doubled inside a quoted cell`)
	// spaceAfterQuote is padding between a closing quote and the end of its cell.
	spaceAfterQuote = regexp.MustCompile(`" +([,;|\t]|$)`)
)

// ReadText reads CSV or TSV with \n line ends. The line and the separator that give the best header win.
func ReadText(text string, score Score) (*Table, error) {
	var (
		t                           Table
		separator                   rune
		best, start, offset, number int
		above                       int
	)
	for line := range strings.Lines(text) {
		if number++; above == headerRows {
			break
		}
		if strings.Trim(line, " ,;|\t\n") != "" {
			for _, candidate := range ",;\t|" {
				cells, err := newReader(text[offset:min(len(text), offset+maxHeaderBytes)], candidate).Read()
				if err != nil || !trim(cells) {
					continue
				}
				if s := score(cells); s > best || s == best && number == t.Header.Number && len(cells) > t.Header.Width {
					best, separator, start = s, candidate, offset
					t = Table{Header: newRow(number, cells), Preamble: above}
				}
			}
			above++
		}
		offset += len(line)
	}
	if best == 0 {
		return nil, ErrNoHeader
	}
	return &t, t.readRows(text[start:], separator)
}

// readRows reads text that starts with the header.
func (t *Table) readRows(text string, separator rune) error {
	// The reader would split a huge line before its width could be seen.
	for line := range strings.Lines(text) {
		if strings.Count(line, string(separator)) >= maxColumns {
			return errTooWide
		}
	}
	reader := newReader(text, separator)
	reader.ReuseRecord = true
	if _, err := reader.Read(); err != nil {
		return err
	}
	for {
		from := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var number int
		var malformed *csv.ParseError
		if errors.As(err, &malformed) {
			number = malformed.StartLine
			cells, err = t.readLoosely(text[from:reader.InputOffset()], separator)
		} else {
			number, _ = reader.FieldPos(0)
		}
		if err == nil && !trim(cells) {
			continue
		}
		if len(cells) > maxColumns { // Line breaks in cells can spread a row over many lines.
			return errTooWide
		}
		row := newRow(number+t.Header.Number-1, cells)
		row.Err = err
		if len(t.Rows) == batch.MaxEntries {
			return batch.ErrTooMany
		}
		t.Rows = append(t.Rows, row)
	}
}

// readLoosely takes quotes as people type them, as in: Robert "Bob" Day. It is for one line that gives
// every column: on a whole file, one open quote would swallow the rows after it unseen.
func (t *Table) readLoosely(record string, separator rune) ([]string, error) {
	record = strings.Trim(record, "\n")
	reader := newReader(spaceAfterQuote.ReplaceAllString(record, `"$1`), separator)
	reader.LazyQuotes = true
	cells, err := reader.Read()
	if err != nil || len(cells) != t.Header.Width || strings.Contains(record, "\n") || strings.Count(record, `"`)%2 != 0 {
		return nil, errQuote
	}
	return cells, nil
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.TrimLeadingSpace = separator != '\t' // It would take an empty cell's tab for padding.
	return reader
}
