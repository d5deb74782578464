package review

import (
	"iter"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
)

// Scope narrows or widens a report. Its zero value covers everyone but Kubernetes itself.
type Scope struct {
	// AllSubjects adds Kubernetes' own users, groups and ServiceAccounts.
	AllSubjects bool
	// Home keeps only the subjects that live in a namespace.
	Home string
	// In keeps only the roles that apply in a namespace: those bound there, and those bound cluster-wide.
	In string
}

// Report yields every Roster User, then the other subjects that hold something. It also returns the IDs
// of Kubernetes' own subjects that it leaves out.
func (r Reviewer) Report(scope Scope) (holders iter.Seq[*Holder], leftOut []string) {
	x := r.reportIndex(scope.In)
	stock := r.stockBindings()
	var others []Subject
	for _, subject := range x.others() {
		switch {
		case scope.Home != "" && subject.Namespace != scope.Home:
		case !scope.AllSubjects && x.isKubernetes(subject, stock):
			leftOut = append(leftOut, otherID(subject))
		default:
			others = append(others, subject)
		}
	}
	return func(yield func(*Holder) bool) {
		for holder := range x.holders(others) {
			if scope.Home != "" && holder.Namespace != scope.Home || scope.In != "" && len(holder.Access)+len(holder.PassedOver) == 0 {
				continue
			}
			if holder.keep(everything); !yield(holder) {
				return
			}
		}
	}, leftOut
}

// Holder returns all that one subject holds, or nil if no User, Group or binding names it. For a Roster
// User that does not exist, it returns what bindings give to that name.
func (r Reviewer) Holder(subject Subject) *Holder {
	x := r.reportIndex("")
	holder := x.find(subject)
	if holder != nil {
		holder.keep(everything)
	}
	return holder
}

func (x *index) find(subject Subject) *Holder {
	for i := range x.Users {
		if user := &x.Users[i]; user.Namespace == subject.Namespace && user.Name == subject.Name &&
			(subject.Kind == KindRosterUser || x.ownsName(user)) {
			return x.person(user)
		}
	}
	if subject.Kind == KindRosterUser {
		subject.Kind = rbacv1.ServiceAccountKind
	}
	if x.bindings[subject] == nil && x.externalOf[subject] == nil {
		return nil
	}
	return x.other(subject)
}

func everything(*Entry) bool { return true }

// reportIndex leaves out the stock roles that every account holds through a group, which allow little
// more than API discovery.
func (r Reviewer) reportIndex(in string) *index {
	rules := r.roleRules()
	x := r.newIndex(rules, func(target access.Target) bool { return in == "" || target.Namespace == "" || target.Namespace == in })
	if in != "" { // It is a namespace of this cluster.
		x.clusters = nil
	}
	harmless := func(binding *access.Binding) bool {
		return binding.Target.Namespace == "" && len(rules.of(binding.Target)) > 0 && covers(baseline, rules.of(binding.Target)...)
	}
	for subject, bindings := range x.bindings {
		if IsEveryone(subject) {
			if x.bindings[subject] = slices.DeleteFunc(bindings, harmless); len(x.bindings[subject]) == 0 {
				delete(x.bindings, subject)
			}
		}
	}
	return x
}

// IsEveryone reports whether a subject takes in people whom nobody named.
func IsEveryone(subject Subject) bool {
	_, accounts := subject.AccountsOf()
	return accounts || subject == Subject{Kind: rbacv1.GroupKind, Name: "system:unauthenticated"} ||
		subject == Subject{Kind: rbacv1.UserKind, Name: "system:anonymous"}
}

type bindingKey struct{ namespace, name string }

// stockBindings returns the bindings that the API server makes when it starts.
func (o *Objects) stockBindings() sets.Set[bindingKey] {
	stock := sets.New[bindingKey]()
	add := func(meta *metav1.ObjectMeta) {
		if meta.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults" {
			stock.Insert(bindingKey{meta.Namespace, meta.Name})
		}
	}
	for i := range o.ClusterRoleBindings {
		add(&o.ClusterRoleBindings[i].ObjectMeta)
	}
	for i := range o.RoleBindings {
		add(&o.RoleBindings[i].ObjectMeta)
	}
	return stock
}

// isKubernetes reports whether a subject is a part of Kubernetes that holds only what Kubernetes gave it.
// The label on a binding is not enough, because the API server keeps a subject that someone adds to one.
func (x *index) isKubernetes(subject Subject, stock sets.Set[bindingKey]) bool {
	return !IsEveryone(subject) && x.externalOf[subject] == nil && !slices.ContainsFunc(x.bindings[subject], func(binding *access.Binding) bool {
		return !stock.Has(bindingKey{binding.Target.Namespace, binding.Name}) || !belongsIn(subject, binding.Name)
	})
}

// belongsIn reports whether Kubernetes itself puts the subject in its binding of that name.
func belongsIn(subject Subject, binding string) bool {
	switch {
	case binding == "cluster-admin":
		return subject == Subject{Kind: rbacv1.GroupKind, Name: "system:masters"}
	case subject.Kind != rbacv1.ServiceAccountKind:
		return strings.HasPrefix(subject.Name, "system:")
	case subject.Namespace != metav1.NamespaceSystem:
		return false
	}
	return strings.HasSuffix(binding, ":"+subject.Name) || strings.HasPrefix(binding, "system::leader-locking-")
}
