package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// listSize compares a list with a file.
type listSize struct{ active, inFile int }

func (p *Plan) measureLists(rows []batch.User, existing Existing) map[string]listSize {
	names, addresses := make(sets.Set[string], len(rows)), make(sets.Set[string], len(rows))
	for _, row := range rows {
		names.Insert(row.Name)
		addresses.Insert(row.Address, strings.ToLower(row.Email))
	}
	addresses.Delete("")
	sizes := map[string]listSize{}
	for _, user := range existing.sorted {
		name := listOf(user)
		if name == "" {
			continue
		}
		size, known := sizes[name], addressesOf(user)
		if !p.inactive(user) {
			size.active++
		}
		if names.Has(user.Name) || addresses.HasAny(known[:]...) {
			size.inFile++
		}
		sizes[name] = size
	}
	return sizes
}

// findList sets rules.List, and reports whether that is more than a name made up for a new list.
// A list is known by its people, because February's file seldom has January's name, and two
// systems may both call theirs export.csv.
func (p *Plan) findList(rows []batch.User, existing Existing) (known bool) {
	r := &p.rules
	if r.List != "" {
		return true
	}
	sizes, own := p.measureLists(rows, existing), cmp.Or(r.FileName, "people")
	best := own
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[name].inFile > sizes[best].inFile {
			best = name
		}
	}
	size, exists := sizes[best]
	// A sync that holds only a part of a list is that list, cut short. Any other such file is a side file.
	whole := size.active
	if r.Sync {
		whole = min(whole, len(rows))
	}
	switch {
	case size.inFile > 0 && (best == own || 2*size.inFile > whole):
		r.List = best
		return true
	case exists && r.Sync:
		p.Refusef("the file", "it has %d of the people on the list %q; pass --list %[2]q if it replaces that list, or --list with a new name if it is another", size.inFile, best)
	}
	r.List = own
	for n := 2; ; n++ {
		if _, taken := sizes[r.List]; !taken {
			return false
		}
		r.List = fmt.Sprintf("%s-%d", own, n)
	}
}

// mergeMemberships adds the row's Groups. A sync also ends those that the list gave and no longer gives.
func (r Rules) mergeMemberships(user *adminv1.User, entry batch.User, isNew bool, report *batch.Report) {
	groups := entry.AllGroups()
	if r.List != "" && (isNew || r.Sync) {
		annotate(&user.ObjectMeta, AnnotationList, r.List)
	}
	if r.List != "" && listOf(user) == r.List {
		given := listedGroups(user)
		if r.Sync && r.hasGroups {
			// One with an end was not the list's doing, and goes by itself.
			user.Spec.Groups = slices.DeleteFunc(user.Spec.Groups, func(m adminv1.Membership) bool {
				dropped := slices.Contains(given, m.Name) && !slices.Contains(groups, m.Name)
				if dropped && m.ExpiresAt != nil && !access.Ended(m.ExpiresAt, r.Now) {
					report.Notef(entry.Name, "keeps the membership of %s until %s, an end that someone has set", m.Name, endText(m.ExpiresAt))
				}
				return dropped && m.ExpiresAt == nil
			})
			given = nil
		} else if r.Sync && len(given) > 0 {
			report.Notef(entry.Name, "the file has no column of Groups, so the memberships are kept")
		}
		setListedGroups(user, append(given, entry.Groups...))
	}
	for _, group := range groups {
		if i := slices.IndexFunc(user.Spec.Groups, func(m adminv1.Membership) bool { return m.Name == group }); i < 0 {
			user.Spec.Groups = append(user.Spec.Groups, adminv1.Membership{Name: group})
		} else if access.Ended(user.Spec.Groups[i].ExpiresAt, r.Now) {
			report.Notef(entry.Name, "the membership of %s has ended, and stays so", group)
		}
	}
}

// planAbsent suspends, or without a sync only counts, the people on the list who have no row.
func (p *Plan) planAbsent(rows []batch.User, existing Existing) {
	present := make(sets.Set[string], len(rows))
	for _, row := range rows {
		present.Insert(row.Name)
	}
	list := p.rules.List
	var absent, unlisted, bots []string
	for _, user := range existing.sorted {
		switch {
		case present.Has(user.Name) || user.DeletionTimestamp != nil:
		case access.IsBot(user): // The fields that make a bot need bind, so a help desk cannot keep a leaver from a sync.
			if listOf(user) == list && !p.inactive(user) {
				bots = append(bots, user.Name)
			}
		case listOf(user) == list && p.rules.Sync:
			c := newChange(user, &p.Report, func(before *adminv1.User, _ *batch.Report) *adminv1.User {
				after := before.DeepCopy()
				if listOf(before) == list {
					edit.SetActive(after, false)
				}
				return after
			})
			c.absent = true
			p.users = append(p.users, c)
		case p.inactive(user):
		case listOf(user) == list:
			absent = append(absent, user.Name)
		case listOf(user) == "" && p.rules.Sync && !strings.HasPrefix(user.Annotations[AnnotationOrigin], "rbac-manager/"):
			unlisted = append(unlisted, user.Name)
		}
	}
	where := fmt.Sprintf("the list %q", list)
	if len(absent) > 0 {
		p.Notef(where, "%d not in the file, and still active: %s. --sync suspends them", len(absent), batch.Few(absent))
	}
	if len(bots) > 0 {
		p.Notef(where, "%d not in the file, and left active as bots: %s. Suspend any that is a person", len(bots), batch.Few(bots))
	}
	if len(unlisted) > 0 {
		p.Notef(where, "%d not in the file and on no list, so left active: %s", len(unlisted), batch.Few(unlisted))
	}
	if p.rules.Sync {
		p.checkLeavers(where)
	}
}

// checkLeavers refuses a sync that looks like an export which was filtered or cut off.
func (p *Plan) checkLeavers(where string) {
	var active int
	var leavers []string
	for _, c := range p.users {
		if c.before != nil && !p.inactive(c.before) {
			if active++; p.inactive(c.after) {
				leavers = append(leavers, c.before.Name)
			}
		}
	}
	limit := min(max(3, active/10), max(1, active/2))
	if p.rules.MaxLeavers != nil {
		limit = *p.rules.MaxLeavers
	}
	if len(leavers) > limit {
		p.Refusef(where, "%d of %d people would lose their access: %s. Is the file complete? If they have all left, pass --max-leavers %[1]d",
			len(leavers), active, batch.Few(leavers))
	}
}
