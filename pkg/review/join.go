package review

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// join matches one holder's grants with the bindings that name it.
type join struct {
	*index
	holder *Holder
	claims []access.Claim
	// noAccount is set for a ServiceAccount that does not exist.
	noAccount bool
}

func (x *index) person(user *adminv1.User) *Holder {
	subject := access.Account(user.Namespace, user.Name)
	sa := x.accounts[subject]
	j := join{index: x, noAccount: sa == nil, claims: x.policy.UserClaims(user, x.Now), holder: &Holder{
		ID: x.userID(user), Subject: Subject{Kind: KindRosterUser, Namespace: user.Namespace, Name: user.Name},
		Nickname: user.Spec.Nickname, Email: user.Spec.Email, ExpiresAt: access.End(user.Spec.ExpiresAt).UTC(),
		Status: string(account.StateOf(user, sa, x.Now)), SignIn: x.signInOf(user),
	}}
	for _, membership := range x.policy.Memberships(user, x.Now) {
		if !slices.Contains(j.holder.Groups, membership.Group) {
			j.holder.Groups = append(j.holder.Groups, membership.Group)
		}
	}
	j.addGrants(x.policy.ResolveUser(user, x.Now))
	x.addRemote(j.holder, user)
	if x.ownsName(user) {
		j.addBindings(x.bindings[subject])
	}
	if x.ownsName(user) && sa != nil {
		for _, group := range access.GroupsOfAccounts(user.Namespace) {
			for _, binding := range x.bindings[Subject{Kind: rbacv1.GroupKind, Name: group}] {
				j.addForeign(binding, group)
			}
		}
	}
	return j.finish()
}

func (x *index) other(subject Subject) *Holder {
	j := join{index: x, holder: &Holder{ID: otherID(subject), Subject: subject}}
	if j.noAccount = subject.Kind == rbacv1.ServiceAccountKind && x.accounts[subject] == nil; j.noAccount {
		j.holder.Status = string(account.NoAccount)
		if subject.Namespace == x.Directory {
			j.holder.Status = StatusNoUser
		}
	}
	for _, group := range x.externalOf[subject] {
		j.holder.Groups = append(j.holder.Groups, group.Name)
		j.claims = append(j.claims, access.GroupClaims(group, x.Now)...)
		j.addGrants(x.policy.ResolveGroup(group, x.Now))
	}
	j.addBindings(x.bindings[subject])
	return j.finish()
}

func (j *join) addGrants(resolution access.Resolution) {
	j.holder.Access = slices.Grow(j.holder.Access, len(resolution.Entitlements))
	var last access.Claim
	var entry Entry
	var pattern string
	for _, entitlement := range resolution.Entitlements {
		target, claim := entitlement.Target, entitlement.Claim
		if !j.wanted(target) {
			continue
		}
		if claim != last {
			last, pattern = claim, access.PatternOf(claim.Grant)
			entry = Entry{
				RoleKind: target.Kind, Role: target.Role, State: Pending,
				Why: claim.Source(), Group: claim.Group, Grant: claim.Grant.Name, Reason: claim.Reason(), Until: claim.Until.UTC(),
			}
		}
		if entry.Namespace, entry.Pattern = target.Namespace, pattern; slices.Contains(claim.Grant.Namespaces, target.Namespace) {
			entry.Pattern = ""
		}
		j.holder.Access = append(j.holder.Access, entry)
	}
	j.holder.Problems = append(j.holder.Problems, resolution.Messages(access.MaxProblems)...)
}

// addBindings takes the bindings that name the holder itself, once its grants are all in.
func (j *join) addBindings(bindings []*access.Binding) {
	rosters, granted := make(map[access.Target]string, len(bindings)), make(map[access.Target]bool, len(bindings))
	for _, binding := range bindings {
		if binding.IsRosters() {
			rosters[binding.Target] = binding.Name
		}
	}
	for i := range j.holder.Access {
		entry := &j.holder.Access[i]
		if name, bound := rosters[entry.Target()]; bound {
			entry.State, entry.Binding, granted[entry.Target()] = Bound, name, true
		}
	}
	for _, binding := range bindings {
		if !binding.IsRosters() || !granted[binding.Target] {
			j.addForeign(binding, "")
		}
	}
}

// addForeign adds access that no grant ends, so only the end of the User's account does. through is the
// group that the binding names, if it does not name the holder.
func (j *join) addForeign(binding *access.Binding, through string) {
	target := binding.Target
	entry := Entry{
		RoleKind: target.Kind, Role: target.Role, Namespace: target.Namespace, Binding: binding.Name, Through: through,
		State: Unmanaged, Why: "not managed by Roster",
	}
	switch {
	case binding.IsRosters():
		entry.State, entry.Why = Stale, j.whyStale(target)
	case !j.about(target).exists:
		entry.State = NoRole
	case j.noAccount:
		entry.State = Dormant
	}
	if through != "" {
		entry.Why += ", through " + through
	}
	if !entry.State.GivesNothing() {
		entry.Until = j.holder.ExpiresAt
	}
	j.holder.Access = append(j.holder.Access, entry)
}

func (j *join) whyStale(target access.Target) string {
	for _, claim := range j.claims {
		if _, passes := j.policy.PassesOver(claim, target); passes {
			return "passed over by " + claim.Source() + ", awaiting removal"
		}
	}
	return "no grant, awaiting removal"
}

func (j *join) finish() *Holder {
	for i := range j.holder.Access {
		entry := &j.holder.Access[i]
		facts := j.about(entry.Target())
		if entry.Allows, entry.Path = facts.allows, facts.path; !entry.State.GivesNothing() {
			entry.Flags = Flags{
				Administrator: facts.path != nil,
				NeverEnds:     entry.Until.IsZero(),
				EndsSoon:      entry.Until.After(j.Now) && entry.Until.Sub(j.Now) <= j.Soon,
			}
		}
	}
	for _, claim := range j.claims {
		for _, passed := range j.passedOverBy(claim) {
			passed.Why = claim.Source()
			j.holder.PassedOver = append(j.holder.PassedOver, passed)
		}
	}
	return j.holder
}

// passedOverBy puts the protected namespaces together, since they share a cause. It remembers the answer
// for a Group's grant.
func (x *index) passedOverBy(claim access.Claim) []PassedOver {
	all, known := x.passedOver[claim.Grant]
	if known {
		return all
	}
	kind, role := claim.Role()
	protected := PassedOver{RoleKind: kind, Role: role}
	for _, passed := range x.policy.PassedOver(claim) {
		switch namespace := passed.Target.Namespace; {
		case !x.wanted(passed.Target):
		case passed.Path == nil:
			protected.Namespaces = append(protected.Namespaces, namespace)
		default:
			all = append(all, PassedOver{RoleKind: kind, Role: role, Namespaces: []string{namespace}, Path: passed.Path})
		}
	}
	if protected.Namespaces != nil {
		all = append(all, protected)
	}
	if claim.Group != "" {
		x.passedOver[claim.Grant] = all
	}
	return all
}

// String says what was passed over, and why, without naming the grant.
func (p PassedOver) String() string {
	text := p.RoleKind + " " + p.Role + " in " + strings.Join(p.Namespaces, ", ")
	if p.Path == nil {
		return text + ": protected"
	}
	return text + ": it would make an administrator"
}
