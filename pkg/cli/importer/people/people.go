// Package people reads a table of people: one with Roster's own columns, or an export of Entra ID,
// Google Workspace or Okta.
package people

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/table"
)

// ErrNoNames stands in for table.ErrNoHeader. It quotes no row, since one may hold a password.
var ErrNoNames = errors.New(`there is no column to take a name from: the file needs a header row with "username", "login", "userPrincipalName" or "email", or --column 'TITLE=username'`)

// Read adds the table's people, and its problems, to the batch.
func Read(t *table.Table, choices Choices, identities []IdentitySource, order DateOrder, now time.Time, b *batch.Batch) {
	header := t.Header.Cells()
	r := reader{table: t, header: header, layout: choices.layout(header, true), order: order, now: now, report: &b.Report}
	r.findIdentities(identities)
	r.checkHeader(choices)
	b.IsList, b.HasGroups = true, len(r.layout[groups]) > 0
	if _, offset := now.Zone(); offset != 0 && len(r.layout[expires]) > 0 {
		b.Notef(place(t.Header), "dates with no offset are read in UTC, not in your time zone")
	}
	if t.Preamble > 0 {
		b.Notef(place(t.Header), "this is the header; the text above it is ignored")
	}
	b.Users = slices.Grow(b.Users, len(t.Rows))
	for _, row := range t.Rows {
		r.row, r.where = row, place(row)
		if !r.isPerson() {
			continue
		}
		if person := r.person(); person.Name != "" {
			b.Users = append(b.Users, person)
		}
	}
}

func place(row table.Row) string { return "row " + strconv.Itoa(row.Number) }

type reader struct {
	table      *table.Table
	header     []string
	layout     layout
	identities []IdentitySource
	order      DateOrder
	now        time.Time
	report     *batch.Report

	row   table.Row
	where string
}

// isPerson reports whether the row is a person whose cells are under the right titles. A row whose
// cells may have moved is never quoted: the password could be in any of them.
func (r *reader) isPerson() bool {
	cells, header := r.row.Cells(), r.header
	filled := func(cell string) bool { return cell != "" }
	if r.row.Err != nil {
		r.report.Refusef(r.where, "%v", r.row.Err)
		return false
	}
	first := strings.ToLower(cells[slices.IndexFunc(cells, filled)])
	width := len(header)
	for header[width-1] == "" && len(r.layout[password]) > 0 {
		width--
	}
	switch {
	case strings.HasPrefix(first, "example:"):
		r.report.Notef(r.where, "the template's Example row is skipped")
	case strings.TrimSuffix(first, ":") == "total":
		r.report.Notef(r.where, "the Total row is skipped")
	case slices.EqualFunc(cells, header, strings.EqualFold):
		r.report.Notef(r.where, "the header again, skipped")
	case r.table.FromWorkbook():
		return true
	case slices.ContainsFunc(cells[min(width, len(cells)):], filled):
		r.report.Refusef(r.where, "it has more cells than the header; put quotes around a cell that holds the separator")
	case len(cells) < width && len(r.layout[password]) > 0:
		r.report.Refusef(r.where, "it has %d of the header's %d cells, so a password could be under the wrong title; add the missing separators", len(cells), width)
	default:
		return true
	}
	return false
}

// values calls parse for each of a field's cells that has a value, and records what it refuses.
func (r *reader) values(f field, parse func(c column, text string) error) {
	for _, c := range r.layout[f] {
		text, err := clean(r.row.Cell(c.index), f)
		if err == nil && text != "" {
			err = parse(c, text)
		}
		if err != nil {
			r.report.Refusef(r.where, "%s: %v", c.title, err)
		}
	}
}

// text returns the value of a field's best column, passed through parse if that is not nil.
func (r *reader) text(f field, parse func(string) (string, error)) (value string) {
	r.values(f, func(_ column, text string) (err error) {
		switch {
		case value != "":
		case parse == nil:
			value = text
		default:
			value, err = parse(text)
		}
		return err
	})
	return value
}

func (r *reader) person() batch.User {
	p := batch.User{Where: r.where, Email: r.text(email, parseEmail), Tel: r.text(tel, unrounded), ID: r.text(id, parseID)}
	p.Nickname = r.text(nickname, nil)
	if p.Nickname == "" {
		p.Nickname = strings.TrimSpace(r.text(firstName, nil) + " " + r.text(lastName, nil))
	}
	r.name(&p)
	r.addIdentities(&p)

	r.values(admin, func(_ column, text string) error {
		yes, err := parseYesNo(text)
		p.Admin = &yes
		return err
	})
	// Whichever column says that someone is out has the last word.
	for _, f := range []field{active, blocked, status} {
		r.values(f, func(_ column, text string) error {
			in, err := parseActive(text, f)
			p.Inactive = p.Inactive || !in
			return err
		})
	}
	r.values(groups, func(c column, text string) error {
		for _, group := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(",;|，；、", r) }) {
			if group = strings.TrimSpace(group); group == "" {
				continue
			}
			// Unless told, "web ops" could be one Group or two.
			if c.chosen {
				group = groupName(group)
			} else if !validation.IsName(group) && validation.IsName(groupName(group)) {
				return fmt.Errorf("%.80q cannot name a Group; put ; between several, or pass %s to read it as %.80s", group, flag(r.table.Header.Cell(c.index), groups), groupName(group))
			}
			p.Groups = append(p.Groups, group)
		}
		return nil
	})
	slices.Sort(p.Groups)
	p.Groups = slices.Compact(p.Groups)
	// Of several ends, such as a contract's and a termination, the earliest counts.
	r.values(expires, func(_ column, text string) error {
		end, err := parseExpiry(r.order.yearFirst(text), r.table.Epoch, r.now)
		if err == nil && (p.Expiry == nil || p.Expiry.At == nil || end.At.Before(p.Expiry.At)) {
			p.Expiry = end
		}
		return err
	})
	return p
}

// name takes a username as it is, and cuts one from an address. It leaves Name empty if there is none.
func (r *reader) name(p *batch.User) {
	login := r.text(username, nil)
	if guest, _, isGuest := strings.Cut(strings.ToLower(login), "#ext#@"); isGuest {
		// Entra ID writes a guest's own address with _ for the @.
		if at := strings.LastIndex(guest, "_"); at >= 0 {
			guest = guest[:at] + "@" + guest[at+1:]
		}
		login = cmp.Or(p.Email, guest)
	}
	if login == "" && len(r.layout[username]) > 0 && p.Email != "" {
		r.report.Notef(r.where, "no username, so the name is taken from the email")
	}
	if login = strings.ToLower(cmp.Or(login, p.Email)); login == "" {
		r.report.Refusef(r.where, "there is no username or email to take a name from")
		return
	}
	if !strings.Contains(login, "@") {
		if p.Name = strings.ReplaceAll(login, "_", "-"); p.Name != login {
			r.report.Notef(r.where, "_ in the username becomes -")
		}
		return
	}
	address, err := parseEmail(login)
	if err != nil {
		r.report.Refusef(r.where, "%v", err)
		return
	}
	local, _, _ := strings.Cut(address, "@")
	name := respell.Replace(local)
	if !validation.IsName(name) {
		r.report.Refusef(r.where, `%.80q gives no valid name; put one in a "username" column (%s)`, address, validation.NameRule)
		return
	}
	if name != local {
		r.report.Notef(r.where, "_ and + in the address become - in the name, and apostrophes are left out")
	}
	p.Name, p.Address = name, address
}

var respell = strings.NewReplacer("_", "-", "+", "-", "'", "", "’", "")
