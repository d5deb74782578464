package batch

import (
	"reflect"
	"regexp"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// The CRDs' bounds, so that a file can be checked with no cluster. A test holds them to the CRDs.
const (
	MaxGrantName  = 63
	MaxNamespaces = 64

	maxNickname    = 256
	maxEmail       = 254
	maxTel         = 64
	maxGroups      = 64
	maxGrants      = 64
	maxRole        = 253
	maxTerms       = 16
	maxValues      = 64
	maxSubjects    = 256
	maxSubjectName = 512
)

var roleName = regexp.MustCompile(`^[^/%\x00-\x1f\x7f]+$`)

// NameRule is what ValidName asks, for messages.
const NameRule = "use lower-case letters and digits, with - or . between them, 253 at most"

// ValidName reports whether a User or Group can have the name.
func ValidName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// Check drops exact repeats, and refuses names that clash and whatever the API server would refuse.
func (b *Batch) Check() {
	b.Users = distinct(&b.Report, "User", b.Users, func(u User) (string, string, User) {
		where := u.Where
		u.Where = ""
		return where, u.Name, u
	})
	b.Groups = distinct(&b.Report, "Group", b.Groups, func(g Group) (string, string, Group) {
		where := g.Where
		g.Where = ""
		return where, g.Name, g
	})
	for _, u := range b.Users {
		if account.Reserved(u.Name) {
			b.Refusef(u.Where, "the name %q belongs to Kubernetes", u.Name)
		}
		for _, group := range u.Groups {
			b.checkName(u.Where, "Group", group)
		}
		b.atMost(u.Where, "characters in the nickname", utf8.RuneCountInString(u.Nickname), maxNickname)
		b.atMost(u.Where, "characters in the email", utf8.RuneCountInString(u.Email), maxEmail)
		b.atMost(u.Where, "characters in the tel", utf8.RuneCountInString(u.Tel), maxTel)
		b.CheckLists(u.Where, len(u.Groups), len(u.Grants))
		b.checkGrants(u.Where, u.Grants)
	}
	for _, g := range b.Groups {
		b.CheckLists(g.Where, 0, len(g.Spec.Grants))
		b.checkGrants(g.Where, g.Spec.Grants)
		b.atMost(g.Where, "external subjects", len(g.Spec.ExternalSubjects), maxSubjects)
		for _, subject := range g.Spec.ExternalSubjects {
			b.atMost(g.Where, "characters in a subject's name", utf8.RuneCountInString(subject.Name), maxSubjectName)
		}
	}
}

// distinct keeps the first entry of each name. split parts an entry's place and name from its content.
func distinct[T any](r *Report, kind string, entries []T, split func(T) (where, name string, content T)) []T {
	first := make(map[string]int, len(entries))
	kept := entries[:0]
	for _, entry := range entries {
		where, name, content := split(entry)
		i, seen := first[name]
		if !seen {
			r.checkName(where, kind, name)
			first[name] = len(kept)
			kept = append(kept, entry)
			continue
		}
		if earlier, _, other := split(kept[i]); reflect.DeepEqual(content, other) {
			r.Notef(where, "a repeat, imported once")
		} else {
			r.Refusef(earlier+" and "+where, "they differ, and both would be the %s %.80q; give each its own name, or remove one", kind, name)
		}
	}
	return kept
}

// CheckLists refuses more memberships or grants than one object can hold.
func (r *Report) CheckLists(where string, groups, grants int) {
	r.atMost(where, "groups", groups, maxGroups)
	r.atMost(where, "grants", grants, maxGrants)
}

func (r *Report) checkName(where, kind, name string) {
	if !ValidName(name) {
		r.Refusef(where, "%.80q cannot name a %s: %s", name, kind, NameRule)
	}
}

func (r *Report) checkGrants(where string, grants []adminv1.Grant) {
	for _, grant := range grants {
		role := grant.Role + grant.ClusterRole
		if !roleName.MatchString(role) {
			r.Refusef(where, "%.80q cannot name a role", role)
		}
		r.atMost(where, "characters in a role's name", utf8.RuneCountInString(role), maxRole)
		if selector := grant.NamespaceSelector; selector != nil {
			r.atMost(where, "matchLabels in a selector", len(selector.MatchLabels), maxTerms)
			r.atMost(where, "matchExpressions in a selector", len(selector.MatchExpressions), maxTerms)
			for _, term := range selector.MatchExpressions {
				r.atMost(where, "values in a selector's expression", len(term.Values), maxValues)
			}
		}
	}
}

func (r *Report) atMost(where, what string, count, limit int) {
	if count > limit {
		r.Refusef(where, "%d %s; the limit is %d", count, what, limit)
	}
}
