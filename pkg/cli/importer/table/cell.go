package table

import (
	"encoding/xml"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxCellBytes is room for the 32,767 characters that a spreadsheet allows.
	maxCellBytes = 128 << 10
	// exactDigits is how many digits of a number a spreadsheet keeps.
	exactDigits = 15
)

var (
	errLongCell = damaged(errors.New("a cell is too long"))
	// escaped is how a workbook writes a character that XML cannot hold.
	escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
	// digitPattern is a number format such as 00000 or +0 000-000, which shows what a cell's number has lost.
	digitPattern = regexp.MustCompile(`^("[^"]*"|\\.|[-0#+() ])*[0#]("[^"]*"|\\.|[-0#+() ])*$`)
	patternPart  = regexp.MustCompile(`"[^"]*"|\\.|.`)
	// timePattern is a number format with an h that is not quoted, escaped or in brackets.
	timePattern = regexp.MustCompile(`^("[^"]*"|\\.|\[[^]]*]|[^"\\[])*[hH]`)
)

// cellText gathers a cell's text, which has a run for each font. It leaves out the reading aids of Japanese.
type cellText struct {
	text []byte
	// stored is set if there is an element for text, even an empty one.
	stored, inText, inAid bool
}

func (c *cellText) add(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		c.inText, c.inAid = token.Name.Local == "t" || token.Name.Local == "v", c.inAid || token.Name.Local == "rPh"
		c.stored = c.stored || c.inText
	case xml.EndElement:
		c.inText, c.inAid = false, c.inAid && token.Name.Local != "rPh"
	case xml.CharData:
		if c.inText && !c.inAid {
			c.text = append(c.text, token...)
		}
	}
	if len(c.text) > maxCellBytes {
		return errLongCell
	}
	return nil
}

// take returns the text, and begins the next.
func (c *cellText) take() string {
	text := string(c.text)
	if *c = (cellText{text: c.text[:0]}); !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// cell is a cell as it is stored.
type cell struct {
	place, kind, style string
	formula            bool
	text               cellText
}

// isUncomputed reports whether a script wrote a formula and no spreadsheet has worked it out. It would read as empty.
func (c *cell) isUncomputed() bool {
	return c.formula && len(c.text.text) == 0 && (c.kind != "str" || !c.text.stored)
}

func (w *workbook) value(c *cell) (string, error) {
	text := c.text.take()
	if text == "" {
		return "", nil
	}
	var format numberFormat
	if style, _ := strconv.Atoi(c.style); style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	switch c.kind {
	case "s":
		number, err := strconv.Atoi(strings.TrimSpace(text))
		shared, found := w.text(number)
		if err != nil || !found {
			return "", damaged(errors.New("a cell refers to a text that is missing"))
		}
		return shared, nil
	case "b":
		if yes, err := strconv.ParseBool(text); err == nil {
			return strings.ToUpper(strconv.FormatBool(yes)), nil
		}
	case "d":
		if moment, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z")); err == nil {
			return formatMoment(moment, format.showsTime), nil
		}
	case "", "n":
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			if moment, ok := momentOf(w.epoch, number); ok && format.showsTime {
				return formatMoment(moment, true), nil
			}
			return formatNumber(number, format.digits), nil
		}
	}
	return text, nil
}

// Date writes a workbook's count of days as a date, with the time if it is not midnight.
func Date(epoch time.Time, days float64) (string, bool) {
	moment, ok := momentOf(epoch, days)
	return formatMoment(moment, false), ok
}

// momentOf refuses a small number, which is more likely a year or a count of days than a day of the last century.
func momentOf(epoch time.Time, days float64) (time.Time, bool) {
	if epoch.IsZero() || !(days > 30_000 && days < 2_958_466) {
		return time.Time{}, false
	}
	whole, fraction := math.Modf(days)
	return epoch.AddDate(0, 0, int(whole)).Add(time.Duration(fraction * 24 * float64(time.Hour)).Round(time.Second)), true
}

func formatMoment(moment time.Time, withMidnight bool) string {
	if withMidnight {
		return moment.Format(time.DateTime)
	}
	return strings.TrimSuffix(moment.Format(time.DateTime), " 00:00:00")
}

// formatNumber writes a number that has lost digits as 1.2E+15, so that it is not taken for an ID or a phone number.
func formatNumber(number float64, pattern string) string {
	text := strconv.FormatFloat(number, 'f', -1, 64)
	switch {
	case len(text)-strings.Count(text, ".") > exactDigits:
		return strconv.FormatFloat(number, 'G', exactDigits, 64)
	case pattern == "" || number < 0 || number != math.Trunc(number):
		return text
	}
	// The digits fill the pattern from the right, and its first place takes all that are left.
	parts := patternPart.FindAllString(pattern, -1)
	first := slices.IndexFunc(parts, func(part string) bool { return part == "0" || part == "#" })
	for i, part := range slices.Backward(parts) {
		switch {
		case part != "0" && part != "#":
			parts[i] = strings.TrimPrefix(strings.Trim(part, `"`), `\`)
		case text == "":
			parts[i] = strings.TrimPrefix(part, "#")
		case i == first:
			parts[i] = text
		default:
			text, parts[i] = text[:len(text)-1], text[len(text)-1:]
		}
	}
	return strings.Join(parts, "")
}
