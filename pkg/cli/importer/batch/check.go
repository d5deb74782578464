package batch

import (
	"reflect"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/identity/account"
)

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
	ids := map[string]string{}
	for _, u := range b.Users {
		if key := IDKey(u.ID); ids[key] != "" {
			b.Refusef(ids[key]+" and "+u.Where, "they differ, and both have the employee ID %q; remove one", u.ID)
		} else if key != "" {
			ids[key] = u.Where
		}
		if account.Reserved(u.Name) {
			b.Refusef(u.Where, "the name %q belongs to Kubernetes", u.Name)
		}
		spec := adminv1.UserSpec{Nickname: u.Nickname, Email: u.Email, Tel: u.Tel, Grants: u.Grants}
		for _, group := range u.AllGroups() {
			spec.Groups = append(spec.Groups, adminv1.Membership{Name: group})
		}
		b.Refuse(u.Where, validation.UserSpec(&spec)...)
	}
	for _, g := range b.Groups {
		b.Refuse(g.Where, validation.GroupSpec(&g.Spec)...)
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
			r.Refuse(where, validation.Name(kind, name))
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
