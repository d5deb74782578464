package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// The names under which the API server knows ServiceAccounts.
const (
	accountUserPrefix  = "system:serviceaccount:"
	accountsGroup      = "system:serviceaccounts"
	authenticatedGroup = "system:authenticated"
)

// Reviewer answers questions about one reading of a cluster.
type Reviewer struct {
	*Objects
	Directory string
	Now       time.Time
	// Soon is how near an end must be for the EndsSoon flag.
	Soon time.Duration
}

type holding struct {
	holder *Holder
	target access.Target
}

// join matches grants with bindings.
type join struct {
	Reviewer
	rules roleRules
	// wanted passes over the targets that the question is not about.
	wanted  func(access.Target) bool
	people  []*Holder
	holders map[Subject]*Holder
	// granted holds where in its holder's Access each grant is.
	granted map[holding][]int
}

// holders returns every Roster User, and whoever else holds a wanted target, in order.
func (r Reviewer) holders(rules roleRules, wanted func(access.Target) bool) []*Holder {
	j := &join{Reviewer: r, rules: rules, wanted: wanted, holders: map[Subject]*Holder{}, granted: map[holding][]int{}}
	j.addGrants()
	for i := range r.ClusterRoleBindings {
		binding := &r.ClusterRoleBindings[i]
		j.addBinding("", binding.Name, binding.RoleRef, binding.Subjects)
	}
	for i := range r.RoleBindings {
		binding := &r.RoleBindings[i]
		j.addBinding(binding.Namespace, binding.Name, binding.RoleRef, binding.Subjects)
	}

	var others []*Holder
	for _, holder := range j.holders {
		if holder.Kind != KindRosterUser {
			others = append(others, holder)
		}
	}
	byID := func(a, b *Holder) int { return cmp.Compare(a.ID, b.ID) }
	slices.SortFunc(j.people, byID)
	slices.SortFunc(others, byID)
	all := slices.Concat(j.people, others)
	j.flag(all)
	return all
}

func (j *join) addGrants() {
	policy := access.Policy{Directory: j.Directory, Cluster: access.NewSnapshot(j.Groups, j.Namespaces, j.Roles, j.ClusterRoles)}
	accounts := make(map[Subject]*corev1.ServiceAccount, len(j.ServiceAccounts))
	for i := range j.ServiceAccounts {
		sa := &j.ServiceAccounts[i]
		accounts[Subject{rbacv1.ServiceAccountKind, sa.Namespace, sa.Name}] = sa
	}
	for i := range j.Users {
		user := &j.Users[i]
		subject := Subject{rbacv1.ServiceAccountKind, user.Namespace, user.Name}
		holder := j.person(user, accounts[subject])
		// What is bound to someone else's ServiceAccount of that name is not this person's.
		if holder.hasAccount || accounts[subject] == nil {
			j.holders[subject] = holder
		}
		j.people = append(j.people, holder)
		j.addResolution(holder, policy.ResolveUser(user, j.Now))
	}
	for i := range j.Groups {
		if group := &j.Groups[i]; len(group.Spec.ExternalSubjects) > 0 {
			resolution := policy.ResolveGroup(group, j.Now)
			for _, external := range group.Spec.ExternalSubjects {
				holder := j.holder(Subject{Kind: external.Kind, Name: external.Name})
				holder.Groups = append(holder.Groups, group.Name)
				j.addResolution(holder, resolution)
			}
		}
	}
}

func (j *join) person(user *adminv1.User, sa *corev1.ServiceAccount) *Holder {
	holder := &Holder{
		ID: user.Name, Subject: Subject{KindRosterUser, user.Namespace, user.Name},
		Nickname: user.Spec.Nickname, Email: user.Spec.Email, ExpiresAt: access.End(user.Spec.ExpiresAt).UTC(),
		Access: []Entry{}, hasAccount: sa != nil && account.Owner(sa) == user.UID,
	}
	if user.Namespace != j.Directory {
		holder.ID = user.Namespace + "/" + user.Name
	}
	switch inactive := access.Inactive(user, j.Now); {
	case inactive != "":
		holder.Status = inactive
	case account.Reserved(user.Name), sa != nil && account.Owner(sa) == "":
		holder.Status = adminv1.ReasonServiceAccountConflict
	case holder.hasAccount:
		holder.Status = StatusActive
	default:
		holder.Status = StatusNoAccount
	}
	for name := range access.Memberships(user, j.Now) {
		holder.Groups = append(holder.Groups, name)
	}
	return holder
}

func (j *join) holder(subject Subject) *Holder {
	if j.holders[subject] == nil {
		id := subject.Name
		if subject.Namespace != "" {
			id = subject.Namespace + "/" + id
		}
		j.holders[subject] = &Holder{ID: subject.Kind + ":" + id, Subject: subject, Access: []Entry{}}
	}
	return j.holders[subject]
}

func (j *join) addResolution(holder *Holder, resolution access.Resolution) {
	for _, entitlement := range resolution.Entitlements {
		target, claim := entitlement.Target, entitlement.Claim
		if !j.wanted(target) {
			continue
		}
		key := holding{holder, target}
		j.granted[key] = append(j.granted[key], len(holder.Access))
		holder.Access = append(holder.Access, Entry{
			RoleKind: target.Kind, Role: target.Role, Namespace: target.Namespace, State: Pending,
			Why: claim.Source(), Group: claim.Group, Grant: claim.Grant.Name, Reason: claim.Grant.Reason, Until: claim.Until.UTC(),
		})
	}
	holder.Problems = append(holder.Problems, resolution.Messages(access.MaxProblems)...)
}

func (j *join) addBinding(namespace, name string, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
	entry := Entry{RoleKind: role.Kind, Role: role.Name, Namespace: namespace, Binding: name, State: Unmanaged, Why: "not managed by Roster"}
	if !j.wanted(entry.target()) {
		return
	}
	if strings.HasPrefix(name, adminv1.BindingPrefix) {
		entry.State, entry.Why = Stale, "no grant, awaiting removal"
	}
	for _, subject := range subjects {
		holder := j.holder(subjectOf(subject, namespace))
		if grants := j.granted[holding{holder, entry.target()}]; entry.State == Stale && len(grants) > 0 {
			for _, i := range grants {
				holder.Access[i].State, holder.Access[i].Binding = Bound, name
			}
			continue
		}
		j.addForeign(holder, entry)
		if subject.Kind == rbacv1.GroupKind && isWide(subject.Name) {
			j.addMembers(subject.Name, entry)
		}
	}
}

// addMembers gives a group's entry to each person whom the API server counts in that group.
func (j *join) addMembers(group string, entry Entry) {
	entry.Through, entry.Why = group, entry.Why+", through "+group
	namespace, narrow := strings.CutPrefix(group, accountsGroup+":")
	for _, person := range j.people {
		if person.hasAccount && (!narrow || person.Namespace == namespace) {
			j.addForeign(person, entry)
		}
	}
}

// addForeign adds access that no grant ends, so only the end of the User's account does.
func (j *join) addForeign(holder *Holder, entry Entry) {
	entry.Until = holder.ExpiresAt
	holder.Access = append(holder.Access, entry)
}

func (j *join) flag(holders []*Holder) {
	administers := perTarget(func(target access.Target) bool {
		return MakesAdministrator(j.rules.of(target), target.Namespace, j.Directory)
	})
	for _, holder := range holders {
		for i := range holder.Access {
			entry := &holder.Access[i]
			entry.Flags = Flags{
				Administrator: administers(entry.target()),
				NeverEnds:     entry.Until.IsZero(),
				EndsSoon:      entry.Until.After(j.Now) && entry.Until.Sub(j.Now) <= j.Soon,
			}
		}
	}
}

// subjectOf gives a ServiceAccount one spelling, however a binding names it.
func subjectOf(subject rbacv1.Subject, bindingNamespace string) Subject {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return Subject{subject.Kind, cmp.Or(subject.Namespace, bindingNamespace), subject.Name}
	}
	if rest, ok := strings.CutPrefix(subject.Name, accountUserPrefix); ok && subject.Kind == rbacv1.UserKind {
		if namespace, name, ok := strings.Cut(rest, ":"); ok {
			return Subject{rbacv1.ServiceAccountKind, namespace, name}
		}
	}
	return Subject{Kind: subject.Kind, Name: subject.Name}
}

// isWide reports whether the API server puts ServiceAccounts in the group by itself.
func isWide(group string) bool {
	return group == authenticatedGroup || group == accountsGroup || strings.HasPrefix(group, accountsGroup+":")
}
