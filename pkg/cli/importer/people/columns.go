package people

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

type field int

const (
	unknown field = iota
	username
	// user is the login in most lists, and the full name in those that have a login too, as Okta's do.
	user
	nickname
	firstName
	lastName
	email
	tel
	admin
	active
	blocked
	status
	groups
	expires
	password
	// unclear is Entra ID's [accountEnabled] under a label that is not known. Its template inverts the value.
	unclear
	fields
)

// spellings maps headers to fields, without regard to case, spaces or punctuation. Where several
// columns give one text, the first one here with a value wins.
var spellings = [fields][]string{
	username:  {"username", "login", "login name", "user login", "okta username", "userPrincipalName", "UPN"},
	user:      {"user"},
	nickname:  {"nickname", "display name", "full name", "name"},
	firstName: {"first name", "given name"},
	lastName:  {"last name", "surname", "family name"},
	email:     {"email", "email address", "primary email", "mail", "work email", "user email"},
	tel: {
		"tel", "phone", "phone number", "telephone", "mobile", "mobile phone", "mobile number", "primary phone",
		"work phone", "telephoneNumber", "office phone", "business phones",
	},
	admin:   {"is_admin", "admin", "administrator", "cluster admin"},
	active:  {"is_active", "active", "enabled", "is enabled", "account enabled"},
	blocked: {"block sign in", "block credential", "blocked", "suspended", "is suspended", "disabled", "is disabled", "inactive", "deactivated", "archived"},
	status:  {"status", "user status", "account status", "new status"},
	groups:  {"groups", "group"},
	expires: {"expires", "expires at", "expires on", "expiry", "expiry date", "expiration", "expiration date", "end date", "valid until"},
}

// column is a column of the file that has a meaning.
type column struct {
	index, rank int
	field       field
	// title is empty unless the header's cell is a known word. In a file with no header, a person's row
	// can pass for one, and any other cell of it may be a password.
	title string
	// key tells "Phone (work)" from "Phone (home)". It is never printed.
	key string
}

var (
	known = func() map[string]column {
		columns := map[string]column{}
		for f, titles := range spellings {
			for rank, title := range titles {
				columns[fold(title)] = column{field: field(f), rank: rank}
			}
		}
		return columns
	}()
	// remark is what exports add to a title: "Password [Required]", "Name [displayName] Required", "user.login".
	remark    = regexp.MustCompile(`(?i)\[.*|\(.*\)|^(user|profile)\.`)
	attribute = regexp.MustCompile(`\[(\w+)\]`)
	secret    = regexp.MustCompile(`passw|^pwd$|^pass$|passphrase|secret`)
	anAddress = regexp.MustCompile(`^\S+@\S+\.\S+$`)
)

// fold keeps a word's letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

func recognize(title string) column {
	word := remark.ReplaceAllString(title, "")
	label := known[fold(word)]
	// "Admin (Jira)" and "Admin [READ ONLY]" are about another system.
	if label.field == admin && !slices.Contains([]string{"", "yesno", "yn", "truefalse"}, fold(strings.Join(remark.FindAllString(title, -1), ""))) {
		return column{}
	}
	// Entra ID translates the label, but not the attribute after it.
	if match := attribute.FindStringSubmatch(title); match != nil && label.field == unknown {
		switch c := known[fold(match[1])]; c.field {
		case active:
			return column{field: unclear, title: match[0]}
		case username, nickname, firstName, lastName, email, tel:
			c.title = match[0]
			return c
		}
	}
	if label.field != unknown {
		label.title = strings.Join(strings.Fields(word), " ")
	} else if secret.MatchString(fold(title)) {
		label.field = password
	}
	return label
}

// layout lists each field's columns, the preferred one first.
type layout [fields][]column

func newLayout(header []string) layout {
	var l layout
	for i, title := range header {
		if title != "" {
			c := recognize(title)
			c.index, c.key = i, fold(title)
			l[c.field] = append(l[c.field], c)
		}
	}
	for _, columns := range l {
		slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.rank, b.rank) })
	}
	if len(l[username]) == 0 {
		l[username] = l[user]
	} else {
		l[nickname] = append(l[nickname], l[user]...)
	}
	l[user] = nil
	return l
}

// Score is a table.Score: the header is the row that names the most fields, a source of names among them.
// A row with an email address in it is a person.
func Score(cells []string) int {
	l, score := newLayout(cells), 0
	if len(l[username])+len(l[email]) == 0 || slices.ContainsFunc(cells, anAddress.MatchString) {
		return 0
	}
	for _, columns := range l[username:password] {
		score += min(len(columns), 1)
	}
	return score
}

// check reports the columns that are left out or in doubt.
func (l *layout) check(where string, report *batch.Report) {
	titles := func(f field) string {
		var list []string
		for _, c := range l[f] {
			list = append(list, cmp.Or(c.title, "column "+strconv.Itoa(c.index+1)))
		}
		return strings.Join(list, ", ")
	}
	if len(l[password]) > 0 {
		report.Notef(where, "passwords are never imported (people choose theirs by invite), so this is ignored: %s", titles(password))
	}
	if len(l[unknown]) > 0 {
		report.Notef(where, "not imported, since the title is not known: %s", titles(unknown))
	}
	if len(l[unclear]) > 0 {
		report.Refusef(where, `yes in the column %q could mean active or blocked; rename it to "is_active" or "blocked"`, titles(unclear))
	}
	for _, f := range []field{admin, expires} {
		if len(l[f]) > 1 {
			report.Refusef(where, "more than one column gives %s (%s); keep one", spellings[f][0], titles(f))
		}
	}
	for _, f := range []field{username, nickname, email, tel} {
		for i := 1; i < len(l[f]); i++ {
			if l[f][i-1].key == l[f][i].key {
				report.Refusef(where, "there are two columns named %q; keep one", l[f][i].title)
			}
		}
	}
}
