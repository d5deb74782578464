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

// workbook is what an xlsx file's sheets have in common.
type workbook struct {
	*archive
	sheets []sheet
	epoch  time.Time
	// texts are those that cells refer to by number.
	texts []string
	// patterns has each style's digitPattern, or "".
	patterns []string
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

// readStyles keeps no other number format than a digitPattern. With those, a date would lose its century or
// become ambiguous, and a phone number would turn into 8.6E+12.
func (w *workbook) readStyles(part string) error {
	formats := map[string]string{}
	return w.elements(part, func(section string, e xml.StartElement) {
		if code := attribute(e, "formatCode"); section == "numFmts" && digitPattern.MatchString(code) {
			formats[attribute(e, "numFmtId")] = code
		} else if section == "cellXfs" && e.Name.Local == "xf" {
			w.patterns = append(w.patterns, formats[attribute(e, "numFmtId")])
		}
	})
}

func (w *workbook) readTexts(part string) error {
	const overhead = 40 // A string's header, and the room that a growing slice needs.
	var text cellText
	return w.walk(part, func(_ string, token xml.Token) error {
		if end, ok := token.(xml.EndElement); !ok || end.Name.Local != "si" {
			return text.add(token)
		}
		w.texts = append(w.texts, text.take())
		return w.keep(overhead + len(w.texts[len(w.texts)-1]))
	})
}
