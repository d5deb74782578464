package people

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberoster/roster/pkg/cli/importer/table"
	"github.com/kuberoster/roster/pkg/safetext"
)

// No list of titles is complete. These find a column that is not known but may say who has left.
var (
	// endTitle and statusTitle are matched against a title's folded words, with a space around each.
	endTitle = regexp.MustCompile(`expir|terminat|deactivat|disabl|suspen|delet|offboard|separation|resign|departure|dismiss|` +
		` (end|ends|ended|enddate|endson|until|till|leave|leaver|leaving|left|exit|fin|bis|ende|baja|slut|eind) | (valid|active|employed) (to|thru|through) | (last|final) (work\w* )?day |` +
		`ablauf|austritt|befrist|vertragsende|gultig|sortie|echeance|vencim|caduc|scadenz|einddatum|slutdat|уволь|оконч|` +
		`离职|離職|到期|过期|截止|有效期|退職|退社|期限|終了`)
	statusTitle = regexp.MustCompile(`statu[st]|activ|aktiv|actief|attiv|enabl|employed|account ?control| (b?lock\w*|stato|etat|estado|zustand) |` +
		`статус|актив|状态|狀態|状態|在职|在職|在籍`)
	// otherSubject marks a title that is about something besides the account or the job.
	otherSubject = regexp.MustCompile(`passw|pwd|mfa|2fa|2sv|factor|sso|sync|mailbox|licen[cs]|billing|marital|invit|probation|visa|passport|` +
		` (annual|sick|balance) |(front|back) end|(last|recent) activ|activation| activated |status ?changed`)

	wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	notInWord = regexp.MustCompile(`[^\pL\pM\pN]+`)
)

// checkHeader reports the columns that are left out or in doubt.
func (r *reader) checkHeader(choices Choices) {
	l, header := &r.layout, r.table.Header
	where := place(header)
	if r.headerIsCertain() {
		for _, f := range []field{unknown, password} {
			for i, c := range l[f] {
				if title := header.Cell(c.index); title != "" {
					l[f][i].title = fmt.Sprintf("%.80s", safetext.Line(strings.Join(strings.Fields(title), " ")))
				}
			}
		}
	}
	for _, choice := range choices {
		if !slices.ContainsFunc(l[choice.field], func(c column) bool { return c.chosen && c.title == choice.title }) {
			r.report.Refusef(where, "--column names %q, which is not in the header", choice.title)
		}
	}
	if len(l[password]) > 0 {
		r.report.Notef(where, "passwords are never imported (people choose theirs by invite), so this is ignored: %s", titles(l[password]))
	}
	r.checkUnknown(where)
	for _, c := range l[unclear] {
		r.report.Refusef(where, "yes in the column %q could mean active or blocked; pass %s or %s",
			c.title, flag(numbered(c.index), active), flag(numbered(c.index), blocked))
	}
	if len(l[admin]) > 1 {
		r.report.Refusef(where, "more than one column gives is_admin (%s); keep one", titles(l[admin]))
	}
	for _, c := range l[admin] {
		if !c.chosen && r.anyCell(c, func(cell string) bool { yes, _ := parseYesNo(cell); return yes }) {
			title := header.Cell(c.index)
			r.report.Refusef(where, "the column %q would make administrators of the cluster. If it should, pass %s. If it is about another system, pass %s",
				c.title, flag(title, admin), flag(title, ignored))
		}
	}
	for _, f := range []field{username, id, nickname, email, tel} {
		for i := 1; i < len(l[f]); i++ {
			if l[f][i-1].key == l[f][i].key {
				r.report.Refusef(where, "there are two columns named %q; keep one", l[f][i].title)
			}
		}
	}
}

// headerIsCertain is false if the header could be the row of someone called "user", "login" or "mail".
func (r *reader) headerIsCertain() bool {
	return slices.ContainsFunc(slices.Concat(r.layout[username], r.layout[email]), func(c column) bool {
		return !slices.Contains([]string{"user", "login", "mail", "email", "upn"}, c.key) || r.anyCell(c, anAddress.MatchString)
	})
}

// checkUnknown refuses to pass over a column that may say who has left, since they would come in active.
func (r *reader) checkUnknown(where string) {
	var left []column
	for _, c := range r.layout[unknown] {
		title := r.table.Header.Cell(c.index)
		switch r.looksLike(c, title) {
		case status:
			r.report.Refusef(where, "the column %q looks like a status, and is not understood; pass %s (or =is_active, or =suspended), or %s",
				c.title, flag(c.title, status), flag(c.title, ignored))
		case expires:
			r.report.Refusef(where, "the column %q looks like an end date, and is not understood; pass %s, or %s",
				c.title, flag(c.title, expires), flag(c.title, ignored))
		default:
			if title != "" {
				left = append(left, c)
			}
		}
	}
	if len(left) > 0 {
		r.report.Notef(where, "not imported, since the title is not known: %s. --column 'TITLE=FIELD' says what a column means", titles(left))
	}
}

// looksLike returns status, expires or unknown.
func (r *reader) looksLike(c column, title string) field {
	words := " "
	for _, word := range notInWord.Split(wordBreak.ReplaceAllString(title, "$1 $2"), -1) {
		words += fold(word) + " "
	}
	hasValue := func(cell string) bool { return !placeholders.Has(strings.ToLower(cell)) }
	mayBeDate := func(cell string) bool { return len(cell) > 3 && strings.ContainsAny(cell, "0123456789") }
	saysInactive := func(cell string) bool {
		if len(cell) < 3 || len(cell) > 20 { // Most cells, and a large file has millions.
			return false
		}
		in, ok := statuses[fold(cell)]
		return ok && !in
	}
	switch {
	case otherSubject.MatchString(words), !r.anyCell(c, hasValue):
		return unknown
	case endTitle.MatchString(words) && r.anyCell(c, mayBeDate):
		return expires
	case endTitle.MatchString(words), statusTitle.MatchString(words), r.anyCell(c, saysInactive):
		return status
	}
	return unknown
}

// anyCell reports whether a cell of the column is filled and passes the test.
func (r *reader) anyCell(c column, test func(string) bool) bool {
	return slices.ContainsFunc(r.table.Rows, func(row table.Row) bool {
		cell := row.Cell(c.index)
		return cell != "" && len(cell) <= maxCell && test(cell)
	})
}

// flag writes a --column to paste into a shell. A title matches without its apostrophes.
func flag(title string, f field) string {
	return fmt.Sprintf("--column '%.80s=%s'", strings.ReplaceAll(strings.Join(strings.Fields(title), " "), "'", ""), spellings[f][0])
}

func titles(columns []column) string {
	var list []string
	for _, c := range columns {
		list = append(list, c.title)
	}
	return strings.Join(list, ", ")
}
