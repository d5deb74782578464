package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// samePerson reports whether the User that has the row's name is the row's person. It trusts a
// username, which someone chose for this cluster. A name that was cut from an address, now or at an
// earlier import, or that comes from another tool, may be anyone's.
func (r Rules) samePerson(existing *adminv1.User, entry batch.User) bool {
	switch id := batch.IDKey(entry.ID); {
	case entry.Origin.Tool != "":
		return existing.Annotations[AnnotationOrigin] == entry.Origin.String()
	case id != "" && id == idOf(existing):
		return true
	case id != "" && idOf(existing) != "":
		// A contractor who joins the staff gets a new ID. On one list, a new ID is a new person.
		return listOf(existing) != r.List && sharesAddress(existing, entry)
	case entry.Address == "" && (entry.Email == "" || existing.Annotations[AnnotationAddress] == ""):
		return true
	}
	return sharesAddress(existing, entry)
}

// identify returns the rows, each under the name of the User that has its employee ID. listKnown is
// false if nothing says which list the file is.
func (p *Plan) identify(rows []batch.User, existing Existing, listKnown bool) []batch.User {
	byID, renamed := map[string][]*adminv1.User{}, map[string]*adminv1.User{}
	for _, user := range existing.sorted {
		if id := idOf(user); id != "" {
			byID[id] = append(byID[id], user)
			if listOf(user) == p.rules.List {
				renamed[user.Annotations[AnnotationAddress]] = user
			}
		}
	}
	if len(byID) == 0 {
		return rows
	}
	rows = slices.Clone(rows)
	rowOf := make(map[string]string, len(rows))
	for i := range rows {
		row := &rows[i]
		holder := p.holder(byID[batch.IDKey(row.ID)], *row, listKnown)
		if row.ID == "" && row.Address != "" {
			holder = renamed[row.Address] // An earlier file's ID showed whose address this is.
		}
		switch {
		case holder == nil || holder.Name == row.Name:
		case existing.Users[row.Name] != nil:
			p.Refusef(row.Where, "the employee ID or address is that of the User %s, but the name is that of the User %s; correct one of them", holder.Name, row.Name)
			continue
		default:
			p.Notef(row.Where, "%s is the User %s, who keeps that username", row.Name, holder.Name)
			row.Name = holder.Name
		}
		if earlier := rowOf[row.Name]; earlier != "" {
			p.Refusef(earlier+" and "+row.Where, "both would be the User %s; give the newer person another name", row.Name)
		}
		rowOf[row.Name] = row.Where
	}
	return rows
}

// holder picks the row's person among the Users with its ID, or returns nil. Staff and contractors
// may be numbered by different systems, so an ID alone counts only within a list.
func (p *Plan) holder(candidates []*adminv1.User, row batch.User, listKnown bool) *adminv1.User {
	for _, user := range candidates {
		if user.Name == row.Name || sharesAddress(user, row) {
			return user
		}
	}
	for _, user := range candidates {
		if listOf(user) == p.rules.List || listOf(user) == "" && p.rules.Adopt {
			return user
		}
	}
	for _, user := range candidates {
		if listOf(user) == "" {
			p.Refusef(row.Where, "the User %s has the employee ID %q too; pass --adopt if they are the same person, or --column 'TITLE=ignore' for the IDs", user.Name, row.ID)
		} else if !listKnown {
			p.Refusef(row.Where, "the User %s has the employee ID %q too; pass --list %q if they are the same person, or --list with a new name if these are other people",
				user.Name, row.ID, listOf(user))
		}
	}
	return nil
}

// checkNamesakes finds rows that have only a username in common with someone from outside the file's list.
// The staff and an agency may each have a sam, and the row would take the other's access with the name.
func (p *Plan) checkNamesakes(rows []batch.User, existing Existing) {
	for _, row := range rows {
		user := existing.Users[row.Name]
		switch {
		case user == nil, p.rules.Adopt, listOf(user) == p.rules.List:
		case row.Address != "", row.ID != "" && idOf(user) != "": // samePerson has more than the name to go by.
		case row.Email == "", user.Spec.Email == "", strings.EqualFold(row.Email, user.Spec.Email):
		case listOf(user) != "" || len(row.Identities) > 0:
			p.Refusef(row.Where, "the User %s has another email (%s) and is not on this list, so may be someone else; use another name, or pass --adopt if they are the same",
				user.Name, user.Spec.Email)
		}
	}
}

// checkSecondAccounts finds people whose row gives them a new name, though they have a User already.
// A new account would get round a suspension, or be suspended in the real one's place.
func (p *Plan) checkSecondAccounts(rows []batch.User, existing Existing) {
	byAddress := map[string]*adminv1.User{}
	for _, user := range existing.sorted {
		for _, address := range addressesOf(user) {
			if address != "" && (byAddress[address] == nil || p.inactive(user)) {
				byAddress[address] = user
			}
		}
	}
	for _, entry := range rows {
		other := cmp.Or(byAddress[entry.Address], byAddress[strings.ToLower(entry.Email)])
		switch {
		case other == nil || existing.Users[entry.Name] != nil:
		case entry.Address == "" && other.Annotations[AnnotationAddress] == "":
			// Both names were chosen by someone, as for jo and jo-admin.
		case p.inactive(other) && !entry.Inactive && !p.rules.Reactivate:
			p.Refusef(entry.Where, `%s would be a second account for %s, who is suspended or has expired; put that name in a "username" column`, entry.Name, other.Name)
		case !p.inactive(other) && entry.Inactive:
			p.Refusef(entry.Where, `%s would be a second, suspended account for %s, who would stay active; put that name in a "username" column`, entry.Name, other.Name)
		default:
			p.Notef(entry.Where, "%s is a new User, though %s has the same address", entry.Name, other.Name)
		}
	}
}

func (p *Plan) inactive(user *adminv1.User) bool { return access.Inactive(user, p.rules.Now) != "" }
