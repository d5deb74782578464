package review

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/member"
)

// Reviewer answers questions about one reading of a cluster.
type Reviewer struct {
	*Objects
	Directory string
	Now       time.Time
	// Soon is how near an end must be for the EndsSoon flag.
	Soon time.Duration
	// Idle is how long someone must go unseen to be called idle.
	Idle time.Duration
}

// Policy returns the policy that the controller applies to these objects.
func (r Reviewer) Policy() access.Policy {
	return access.Policy{
		Directory:           r.Directory,
		Cluster:             access.NewSnapshot(r.Groups, r.Namespaces, r.Roles, r.ClusterRoles),
		Requests:            r.requests(),
		ProtectedNamespaces: r.ProtectedNamespaces,
		Administrators:      access.NewAdministrators(r.Directory, r.RBAC()),
	}
}

// Administrators returns what the administrator flag goes by.
func (r Reviewer) Administrators() *access.Administrators {
	return access.AllAdministrators(r.Directory, r.RBAC(), slices.Concat(pointers(r.Users), pointers(r.neighbours)))
}

// index finds what bears on one subject. Holders are made from it one at a time, since a large
// cluster's entries take hundreds of megabytes together.
type index struct {
	Reviewer
	policy access.Policy
	// wanted passes over the targets that the question is not about.
	wanted func(access.Target) bool
	about  func(access.Target) targetFacts

	accounts map[Subject]*corev1.ServiceAccount
	bindings map[Subject][]*access.Binding
	// externalOf has the Groups that list a subject among their external ones.
	externalOf map[Subject][]*adminv1.Group
	passedOver map[*adminv1.Grant][]PassedOver
	// clusters are the names of the member clusters.
	clusters []string
	// requestsOf and groupsDeleted are set only if there are some.
	requestsOf    map[string][]access.Request
	groupsDeleted member.Change
}

// targetFacts are the same for everyone who holds a target.
type targetFacts struct {
	exists bool
	allows Allows
	path   *access.Path
}

func (r Reviewer) newIndex(rules roleRules, wanted func(access.Target) bool) *index {
	x := &index{
		Reviewer: r, policy: r.Policy(), wanted: wanted,
		accounts: map[Subject]*corev1.ServiceAccount{}, bindings: map[Subject][]*access.Binding{},
		externalOf: map[Subject][]*adminv1.Group{}, passedOver: map[*adminv1.Grant][]PassedOver{},
	}
	x.indexRemote()
	administrators := r.Administrators()
	allows := perTarget(func(role access.Target) Allows { return allowsOf(rules[role]) })
	x.about = perTarget(func(target access.Target) targetFacts {
		facts := targetFacts{allows: allows(target.Definition())}
		_, facts.exists = rules[target.Definition()]
		if path := administrators.Path(target); path != nil {
			facts.path = &path
		}
		return facts
	})
	for i := range r.ServiceAccounts {
		sa := &r.ServiceAccounts[i]
		x.accounts[access.Account(sa.Namespace, sa.Name)] = sa
	}
	for binding := range r.RBAC().Bindings {
		if wanted(binding.Target) {
			for _, listed := range binding.Subjects {
				subject := access.SubjectOf(listed, binding.Target.Namespace)
				x.bindings[subject] = append(x.bindings[subject], &binding)
			}
		}
	}
	for i := range r.Groups {
		for _, external := range r.Groups[i].Spec.ExternalSubjects {
			subject := Subject{Kind: external.Kind, Name: external.Name}
			x.externalOf[subject] = append(x.externalOf[subject], &r.Groups[i])
		}
	}
	return x
}

// ownsName reports whether what is bound to the ServiceAccount of the User's name is the User's. It is
// not while that ServiceAccount is someone else's.
func (x *index) ownsName(user *adminv1.User) bool {
	sa := x.accounts[access.Account(user.Namespace, user.Name)]
	return sa == nil || account.Owner(sa) == user.UID
}

// others returns, in order, the subjects that are not Roster's Users.
func (x *index) others() []Subject {
	ids := map[Subject]string{}
	for subject := range x.bindings {
		ids[subject] = otherID(subject)
	}
	for subject := range x.externalOf {
		ids[subject] = otherID(subject)
	}
	for i := range x.Users {
		if user := &x.Users[i]; x.ownsName(user) {
			delete(ids, access.Account(user.Namespace, user.Name))
		}
	}
	return slices.SortedFunc(maps.Keys(ids), func(a, b Subject) int { return cmp.Compare(ids[a], ids[b]) })
}

// holders yields every Roster User in order, and then the others.
func (x *index) holders(others []Subject) iter.Seq[*Holder] {
	users := pointers(x.Users)
	slices.SortFunc(users, func(a, b *adminv1.User) int { return cmp.Compare(x.userID(a), x.userID(b)) })
	return func(yield func(*Holder) bool) {
		for _, user := range users {
			if !yield(x.person(user)) {
				return
			}
		}
		for _, subject := range others {
			if !yield(x.other(subject)) {
				return
			}
		}
	}
}

func (r Reviewer) userID(user *adminv1.User) string {
	if user.Namespace == r.Directory {
		return user.Name
	}
	return user.Namespace + "/" + user.Name
}

func otherID(subject Subject) string {
	if subject.Namespace == "" {
		return subject.Kind + ":" + subject.Name
	}
	return subject.Kind + ":" + subject.Namespace + "/" + subject.Name
}

// ParseID reads a Holder's ID. A Roster User's namespace is empty if the ID has none.
func ParseID(id string) Subject {
	kind, rest, _ := strings.Cut(id, ":")
	switch kind {
	case id: // No colon.
		kind, rest = KindRosterUser, id
	case rbacv1.ServiceAccountKind:
	default:
		return Subject{Kind: kind, Name: rest}
	}
	if namespace, name, ok := strings.Cut(rest, "/"); ok {
		return Subject{Kind: kind, Namespace: namespace, Name: name}
	}
	return Subject{Kind: kind, Name: rest}
}
