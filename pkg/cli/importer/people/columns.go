package people

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type field int

const (
	unknown field = iota
	username
	// user is the login in most lists, and the full name in those that have a login too, as Okta's do.
	user
	id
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
	ignored
	fields
)

// column is a column of the file.
type column struct {
	index, rank int
	field       field
	// title is what messages call the column. In a file with no header a person's row can pass for one,
	// and may hold a password. So until the header is certain, this is a known word or "column 3".
	title string
	// key tells "Phone (work)" from "Phone (home)". It is never printed.
	key string
	// chosen means that --column gave the field.
	chosen bool
}

var (
	known = func() map[string]column {
		columns := map[string]column{}
		for f, titles := range spellings[:ignored] {
			for rank, title := range titles {
				columns[fold(title)] = column{field: field(f), rank: rank}
			}
		}
		return columns
	}()
	// remark is what exports add to a title: "Password [Required]", "Name [displayName] Required", "user.login".
	remark    = regexp.MustCompile(`(?i)\[.*|\(.*\)|^(user|profile)\.`)
	attribute = regexp.MustCompile(`\[(\w+)\]`)
	secret    = regexp.MustCompile(`passw|^pwd$|^pass$|passphrase|secret|kennwort|motdepasse|contrasena|密码`)
	anAddress = regexp.MustCompile(`^\S+@\S+\.\S+$`)
)

func recognize(title string) column {
	word := remark.ReplaceAllString(title, "")
	label := known[fold(word)]
	// "Admin (Jira)" and "Admin [READ ONLY]" are about another system.
	if label.field == admin && !slices.Contains([]string{"", "yesno", "yn", "truefalse"}, fold(strings.Join(remark.FindAllString(title, -1), ""))) {
		return column{}
	}
	// Entra ID translates the label, but not the attribute after it.
	if match := attribute.FindStringSubmatch(title); match != nil && label.field != blocked {
		switch c := known[fold(match[1])]; {
		case c.field == label.field:
		case c.field == active:
			return column{field: unclear, title: match[0]}
		case c.field >= username && c.field <= tel && c.field != user:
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

// Choices are the values of --column: what the person says that a column means.
type Choices []choice

type choice struct {
	title string
	field field
}

// ParseChoices reads values such as "Team=groups". A title may also be a number, as in "column 3=ignore".
func ParseChoices(values []string) (Choices, error) {
	var names []string
	byName := map[string]field{}
	for f, titles := range spellings {
		if len(titles) > 0 && field(f) != user {
			names, byName[fold(titles[0])] = append(names, titles[0]), field(f)
		}
	}
	var choices Choices
	for _, value := range values {
		i := strings.LastIndex(value, "=")
		name := fold(value[i+1:])
		c := choice{title: strings.TrimSpace(value[:max(i, 0)]), field: cmp.Or(byName[name], map[string]field{"id": id}[name])}
		if c.title == "" || c.field == unknown {
			return nil, fmt.Errorf("--column %q must be TITLE=FIELD, where FIELD is one of %s", value, strings.Join(names, ", "))
		}
		if slices.ContainsFunc(choices, func(earlier choice) bool { return earlier.names(c.title) }) {
			return nil, fmt.Errorf("--column names %q twice", c.title)
		}
		choices = append(choices, c)
	}
	return choices, nil
}

func (c choice) names(title string) bool {
	return cmp.Or(fold(c.title), c.title) == cmp.Or(fold(title), title)
}

// Score is a table.Score: the header is the row that names the most fields, a source of names among them.
// A row with an email address in it is a person.
func (cs Choices) Score(cells []string) int {
	l, score := cs.layout(cells, false), 0
	if len(l[username])+len(l[email]) == 0 || slices.ContainsFunc(cells, anAddress.MatchString) {
		return 0
	}
	for _, columns := range l[username:password] {
		score += min(len(columns), 1)
	}
	return score
}

// layout lists each field's columns, the preferred one first.
type layout [fields][]column

func numbered(index int) string { return "column " + strconv.Itoa(index+1) }

// layout heeds a choice by number only in the header: any row would match it.
func (cs Choices) layout(titles []string, isHeader bool) layout {
	var l layout
	for i, title := range titles {
		var c column
		if title != "" {
			c = recognize(title)
		}
		for _, choice := range cs {
			if choice.names(title) || isHeader && choice.names(numbered(i)) {
				c = column{field: choice.field, rank: -1, title: choice.title, chosen: true}
			}
		}
		if title != "" || isHeader {
			c.index, c.key, c.title = i, fold(title), cmp.Or(c.title, numbered(i))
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
