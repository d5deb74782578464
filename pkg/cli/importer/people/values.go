package people

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/table"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// maxCell is far above any field's bound. It keeps a huge cell out of the parsers and their messages.
const maxCell = 20_000

const maxID = 128

var (
	formulaErrors = sets.New("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!")
	placeholders  = sets.New("-", "–", "—", "n/a", "null")
	noID          = sets.New("tbd", "tba", "tbc", "pending", "none", "na", "unknown", "?")
	lineBreaks    = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ", "\u00a0", " ")
	// guarded is text that was kept from being taken for a number or a formula: ="0044" or '+44.
	guarded    = regexp.MustCompile(`^(?:="([^"]*)"|'([-=+@].*))$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)
	emailShape = regexp.MustCompile(`^[^@\s,;]+@[^@\s,;]+$`)
)

// clean returns a cell as one line of text, or "" if it has no value.
func clean(cell string, f field) (string, error) {
	switch {
	case cell == "":
		return "", nil
	case len(cell) > maxCell:
		return "", errors.New("the cell is too long")
	case formulaErrors.Has(cell):
		return "", fmt.Errorf("%s is a formula's error", cell)
	case f == groups:
		cell = strings.ReplaceAll(cell, "\n", ";")
	}
	if cell[0] == '[' && (f == tel || f == email || f == groups) {
		cell = unlist(cell, f)
	}
	if cell == "" || (f == id || f == email || f == groups || f == expires) && placeholders.Has(strings.ToLower(cell)) {
		return "", nil
	}
	if cell[0] == '=' || cell[0] == '\'' {
		cell = guarded.ReplaceAllString(cell, "$1$2")
	}
	cell = norm.NFC.String(lineBreaks.Replace(cell))
	if safetext.Line(cell) != cell {
		return "", fmt.Errorf("%.80q has a control character", cell)
	}
	return cell, nil
}

// unlist reads a JSON array, which is how exports from Microsoft Graph write a list.
func unlist(cell string, f field) string {
	var items []string
	if json.Unmarshal([]byte(cell), &items) != nil {
		return cell
	}
	if f != groups {
		items = items[:min(len(items), 1)]
	}
	return strings.Join(items, ";")
}

// parseID takes any text but a number that has lost digits.
func parseID(text string) (string, error) {
	// The next hire who has no ID yet would be taken for this one.
	if noID.Has(strings.ToLower(text)) {
		return "", nil
	}
	if len(text) > maxID {
		return "", fmt.Errorf("%.80q is too long for an ID", text)
	}
	return unrounded(text)
}

var notInName = regexp.MustCompile(`[^\pL\pN.]+`)

// groupName turns a team's name, such as "Data Platform", into a Group's.
func groupName(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	return cmp.Or(strings.Trim(strings.ReplaceAll(notInName.ReplaceAllString(text, "-"), ".-", "-"), "-."), text)
}

func parseEmail(text string) (string, error) {
	address := strings.TrimPrefix(text, "mailto:")
	if strings.HasSuffix(text, ">") {
		if named, err := mail.ParseAddress(text); err == nil {
			address = named.Address
		}
	}
	if !emailShape.MatchString(address) {
		return "", fmt.Errorf("%.80q is not one email address", text)
	}
	return address, nil
}

func unrounded(text string) (string, error) {
	if scientific.MatchString(text) {
		return "", fmt.Errorf("%s is a number that a spreadsheet has rounded; format the column as text and enter it again", text)
	}
	return text, nil
}

func parseYesNo(text string) (bool, error) {
	switch text {
	case "1", "1.0":
		return true, nil
	case "0", "0.0":
		return false, nil
	}
	yes, ok := yesNo[fold(text)]
	if !ok || strings.Contains(text, "?") {
		return false, fmt.Errorf("%.80q is neither yes nor no; write yes, no, true, false, 1 or 0", text)
	}
	return yes, nil
}

// parseActive reads a cell of an active, blocked or status column.
func parseActive(text string, f field) (bool, error) {
	// Under a title such as "Block sign in", "Enabled" and "Disabled" could each mean either.
	if in, ok := statuses[fold(text)]; ok && f != blocked {
		return in, nil
	}
	if f == blocked {
		yes, err := parseYesNo(text)
		return !yes, err
	}
	if f == status { // A status of 0 means active in some systems and disabled in others.
		return false, fmt.Errorf("%.80q is not a known status; write active or suspended, or say what the column means with --column", text)
	}
	return parseYesNo(text)
}

// DateOrder says how to read a date such as 03/04/2027: "dmy", "mdy", or "" for not known.
type DateOrder string

var yearLast = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)\b`)

// yearFirst rewrites such a date. A year of two digits is in this century, as ends are.
func (o DateOrder) yearFirst(text string) string {
	match := yearLast.FindStringSubmatch(text)
	if o == "" || match == nil {
		return text
	}
	day, month, year := match[1], match[2], "20"[:4-len(match[3])]+match[3]
	if o == "mdy" {
		day, month = month, day
	}
	return year + "-" + month + "-" + day + text[len(match[0]):]
}

// parseExpiry reads dates in UTC, so that a file means the same wherever it is imported.
func parseExpiry(text string, epoch, now time.Time) (*batch.Expiry, error) {
	if strings.EqualFold(text, "never") {
		return &batch.Expiry{}, nil
	}
	if days, err := strconv.ParseFloat(text, 64); err == nil {
		date, ok := table.Date(epoch, days)
		if !ok {
			return nil, fmt.Errorf("%.80q is a number, not a date; write one like 2027-03-01", text)
		}
		text = date
	}
	end, err := when.Time(text, now.UTC())
	if err != nil && yearLast.MatchString(text) {
		return nil, fmt.Errorf("%w, or pass --date-order dmy or mdy", err)
	}
	if err != nil {
		return nil, err
	}
	_, err = when.Duration(text)
	return &batch.Expiry{At: &metav1.Time{Time: end.UTC()}, Relative: err == nil}, nil
}
