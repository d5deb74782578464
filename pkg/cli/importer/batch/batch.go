// Package batch is what a file asks for, in one form whatever the file's format.
package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/phrase"
)

// MaxEntries is the most people, or manifests, that one file may hold.
const MaxEntries = 100_000

// ErrTooMany refuses a file with more than MaxEntries.
var ErrTooMany = errors.New("the file has more than 100,000 rows or objects; split it")

// Batch is the content of one file.
type Batch struct {
	Users  []User
	Groups []Group
	// Definitions are the other tool's objects that Groups are made from. The file has all the parts of each.
	Definitions []Origin
	// IsList is set for a table of people, as opposed to another tool's manifests.
	IsList bool
	// HasGroups is set if the table has a column of Groups, so that an empty cell means none.
	HasGroups bool
	Report
}

// User is what a file says of one person or bot. A zero field is one that the file does not carry.
type User struct {
	// Where is the place in the file, for messages.
	Where string
	Name  string
	// Address is the sign-in address that Name was cut from. Two people's addresses can give one name.
	Address string
	// ID is the employee ID, which outlasts a change of name or address.
	ID string
	// Origin is set if the User comes from another tool's manifest.
	Origin Origin
	// Bot is set for what is known not to be a person.
	Bot bool

	Nickname, Email, Tel string
	Admin                *bool
	Inactive             bool
	Expiry               *Expiry
	Groups               []string
	// Extra are the Groups that --group adds. They are not the file's, so a sync never ends them.
	Extra  []string
	Grants []adminv1.Grant
	// Identities replace those of the same names.
	Identities []adminv1.Identity
}

// AllGroups returns Groups and Extra.
func (u *User) AllGroups() []string { return slices.Concat(u.Groups, u.Extra) }

// IDKey returns what two IDs are compared by. A spreadsheet turns 0042 into 42, or 42.0.
func IDKey(id string) string {
	if id == "" {
		return ""
	}
	return cmp.Or(strings.TrimLeft(strings.TrimSuffix(strings.ToLower(id), ".0"), "0"), "0")
}

// Expiry is when a User ends.
type Expiry struct {
	// At is nil for never.
	At *metav1.Time
	// Relative means that At was counted from now, so it would be later at every import.
	Relative bool
}

// Group is a Group that another tool's manifest amounts to.
type Group struct {
	Where  string
	Name   string
	Origin Origin
	Spec   adminv1.GroupSpec
}

// Origin names an object of another tool.
type Origin struct {
	Tool, Object string
}

func (o Origin) String() string { return o.Tool + "/" + o.Object }

// GrantPrefix starts the name of every grant that comes from the tool. A later import replaces those
// grants and no others.
func (o Origin) GrantPrefix() string { return o.Tool + ":" }

// Report gathers all that is to be said about a file, so that one run shows everything to fix.
type Report struct {
	problems []string
	notices  []string
	places   map[string][]string
}

// Refusef records a reason to write nothing.
func (r *Report) Refusef(where, format string, args ...any) {
	r.problems = append(r.problems, where+": "+fmt.Sprintf(format, args...))
}

// Refuse is Refusef for each error that is not nil.
func (r *Report) Refuse(where string, errs ...error) {
	for _, err := range errs {
		if err != nil {
			r.Refusef(where, "%v", err)
		}
	}
}

// Notef records something that the person should know. Equal notices share a line.
func (r *Report) Notef(where, format string, args ...any) {
	notice := fmt.Sprintf(format, args...)
	if r.places == nil {
		r.places = map[string][]string{}
	}
	places := r.places[notice]
	if places == nil {
		r.notices = append(r.notices, notice)
	}
	if len(places) == 0 || places[len(places)-1] != where {
		r.places[notice] = append(places, where)
	}
}

// Notices returns a line for each notice.
func (r *Report) Notices() []string {
	var lines []string
	for _, notice := range r.notices {
		lines = append(lines, Few(r.places[notice])+": "+notice)
	}
	return lines
}

// Few lists the first items of a notice, and counts the rest.
func Few(items []string) string { return phrase.Few(items, 20) }

// Err returns every problem in one error, or nil.
func (r *Report) Err() error {
	if len(r.problems) == 0 {
		return nil
	}
	return errors.New("nothing was imported:\n  " + strings.Join(r.problems, "\n  "))
}
