package table

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	textsPerRow = 256
	// builtInDateTime is the ID of "m/d/yy h:mm", which a workbook need not declare.
	builtInDateTime = "22"
)

// workbook is what an xlsx file's sheets have in common.
type workbook struct {
	*archive
	sheets []sheet
	epoch  time.Time
	// texts are those that cells refer to by number. Packed in Rows, millions of them take little more than their text.
	texts []Row
	// formats has each style's.
	formats []numberFormat
}

// numberFormat is as much of how a cell is shown as changes its meaning.
type numberFormat struct {
	// digits is a digitPattern, or "".
	digits string
	// showsTime tells the midnight that begins a day from the whole day.
	showsTime bool
}

type sheet struct {
	name, part string
	hidden     bool
}

// ReadWorkbook reads the named sheet of an xlsx file, or with no name the one visible sheet that has a header.
func ReadWorkbook(data []byte, name string, score Score) (*Table, error) {
	w, err := openWorkbook(data)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return w.readOnlyList(score)
	}
	var names []string
	for _, s := range w.sheets {
		if names = append(names, s.name); strings.EqualFold(s.name, name) {
			return w.read(s, score)
		}
	}
	return nil, fmt.Errorf("there is no sheet %q; the workbook has %q", name, names)
}

func (w *workbook) readOnlyList(score Score) (*Table, error) {
	var t *Table
	var name string
	for _, s := range w.sheets {
		if s.hidden {
			continue
		}
		next, err := w.read(s, score)
		switch {
		case errors.Is(err, ErrNoHeader):
		case err != nil:
			return nil, err
		case t != nil:
			return nil, fmt.Errorf("the sheets %q and %q both list people; choose one with --sheet", name, s.name)
		default:
			t, name = next, s.name
		}
	}
	if t == nil {
		return nil, ErrNoHeader
	}
	return t, nil
}

func openWorkbook(data []byte) (*workbook, error) {
	a, err := openArchive(data)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(a.parts))
	i := slices.IndexFunc(names, func(name string) bool { return path.Base(name) == "workbook.xml" })
	if i < 0 {
		return nil, errors.New("the file is an archive, but no xlsx workbook; save it as xlsx or CSV")
	}
	dir := path.Dir(names[i])
	byID, texts, styles := map[string]string{}, path.Join(dir, "sharedstrings.xml"), path.Join(dir, "styles.xml")
	err = a.elements(path.Join(dir, "_rels/workbook.xml.rels"), func(_ string, link xml.StartElement) {
		target := attribute(link, "Target")
		if !path.IsAbs(target) {
			target = path.Join(dir, target)
		}
		switch byID[attribute(link, "Id")] = partName(target); path.Base(attribute(link, "Type")) {
		case "sharedStrings":
			texts = partName(target)
		case "styles":
			styles = partName(target)
		}
	})
	if err != nil {
		return nil, err
	}

	w := &workbook{archive: a, epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	err = a.elements(names[i], func(_ string, e xml.StartElement) {
		if e.Name.Local == "sheet" {
			w.sheets = append(w.sheets, sheet{attribute(e, "name"), byID[attribute(e, "id")], slices.Contains([]string{"hidden", "veryHidden"}, attribute(e, "state"))})
		} else if slices.Contains([]string{"1", "true"}, attribute(e, "date1904")) {
			w.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
	})
	if err == nil && a.parts[styles] != nil {
		err = w.readStyles(styles)
	}
	if err == nil && a.parts[texts] != nil {
		err = w.readTexts(texts)
	}
	return w, err
}

// readStyles keeps only a numberFormat. Read as it is shown, a date would lose its century or become ambiguous,
// and a phone number would turn into 8.6E+12.
func (w *workbook) readStyles(part string) error {
	formats := map[string]numberFormat{builtInDateTime: {showsTime: true}}
	return w.elements(part, func(section string, e xml.StartElement) {
		if code := attribute(e, "formatCode"); section == "numFmts" {
			formats[attribute(e, "numFmtId")] = numberFormat{digitPattern.FindString(code), timePattern.MatchString(code)}
		} else if section == "cellXfs" && e.Name.Local == "xf" {
			w.formats = append(w.formats, formats[attribute(e, "numFmtId")])
		}
	})
}

func (w *workbook) readTexts(part string) error {
	var text cellText
	var batch []string
	err := w.walk(part, func(_ string, token xml.Token) error {
		if end, ok := token.(xml.EndElement); !ok || end.Name.Local != "si" {
			return text.add(token)
		}
		if len(batch) == textsPerRow {
			w.texts, batch = append(w.texts, newRow(0, batch)), batch[:0]
		}
		batch = append(batch, text.take())
		return w.keep(len(batch[len(batch)-1]) + cellOverhead)
	})
	w.texts = append(w.texts, newRow(0, batch))
	return err
}

// text returns the shared text of that number, if there is one.
func (w *workbook) text(number int) (string, bool) {
	row, column := number/textsPerRow, number%textsPerRow
	if number < 0 || row >= len(w.texts) || column >= w.texts[row].Width {
		return "", false
	}
	return w.texts[row].Cell(column), true
}
