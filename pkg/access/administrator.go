package access

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Administrators says which roles, in which places, let their holder become cluster-admin. Some do so
// at once: see ways. Others do so in steps, by letting their holder act as someone whom a binding makes
// an administrator. It never changes once built.
type Administrators struct {
	directory   string
	powers      map[Target]*powers
	kubeconfigs map[types.NamespacedName]Subject
	// found are those whom a binding makes administrators, the shortest paths first.
	found []*administrator
	// homes has, for a namespace, the first of found that is one of its ServiceAccounts, or all of them.
	homes map[string]*administrator
}

// administrator is a subject, and the binding that makes it one.
type administrator struct {
	Subject
	binding string
	*step
}

// step is what a target lets its holder do next. The last of a path has neither as nor binds.
type step struct {
	target Target
	can    string
	as     *administrator
	binds  *step
}

// NewAdministrators leaves out Roster's own bindings. They depend on its answers, so they must not
// change them.
func NewAdministrators(directory string, rbac RBAC) *Administrators {
	a := &Administrators{directory: directory}
	a.build(rbac, func(binding Binding) bool { return !binding.IsRosters() })
	return a
}

// AllAdministrators is for a review. It also follows the steps that pass through Roster's own bindings,
// and through the kubeconfig Secrets of users.
func AllAdministrators(directory string, rbac RBAC, users []*adminv1.User) *Administrators {
	a := &Administrators{directory: directory, kubeconfigs: map[types.NamespacedName]Subject{}}
	for _, user := range users {
		if user.Spec.KubeconfigSecret != nil {
			a.kubeconfigs[types.NamespacedName{Namespace: user.Namespace, Name: user.Spec.KubeconfigSecret.Name}] = Account(user.Namespace, user.Name)
		}
	}
	a.build(rbac, func(Binding) bool { return true })
	return a
}

// build works in rounds. Each finds those who are one step from the administrators of the rounds before.
func (a *Administrators) build(rbac RBAC, counts func(Binding) bool) {
	a.powers, a.homes = map[Target]*powers{}, map[string]*administrator{}
	for role, rules := range rbac.Rules {
		if powers := powersOf(rules); powers != nil {
			a.powers[role] = powers
		}
	}
	known := sets.New[Subject]()
	for {
		var round []*administrator
		for binding := range rbac.Bindings {
			if step := a.next(binding.Target); step != nil && counts(binding) {
				for _, listed := range binding.Subjects {
					if subject := SubjectOf(listed, binding.Target.Namespace); !known.Has(subject) {
						round = append(round, &administrator{subject, binding.Name, step})
					}
				}
			}
		}
		if len(round) == 0 {
			return
		}
		slices.SortFunc(round, compareAdministrators) // The order of the lists must not change a path.
		for _, found := range round {
			if !known.Has(found.Subject) {
				known.Insert(found.Subject)
				a.add(found)
			}
		}
	}
}

// compareAdministrators puts first those who can do everything, since they make the plainest path.
func compareAdministrators(a, b *administrator) int {
	if (a.can == everything) != (b.can == everything) {
		if a.can == everything {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.target.Namespace, b.target.Namespace), cmp.Compare(a.binding, b.binding))
}

func (a *Administrators) add(found *administrator) {
	a.found = append(a.found, found)
	if home := found.home(); home != "" && a.homes[home] == nil {
		a.homes[home] = found
	}
}

// home is the namespace that the administrator singles out, if any. A group of every ServiceAccount has none.
func (a *administrator) home() string {
	namespace, _ := a.AccountsOf()
	return cmp.Or(a.Namespace, namespace)
}

// placeOf returns false for a namespace in which no role makes an administrator.
func (a *Administrators) placeOf(namespace string) (place, bool) {
	switch namespace {
	case "":
		return wholeCluster, true
	case a.directory:
		return inDirectory, true
	case adminv1.SystemNamespace:
		return inRosterSystem, true
	}
	return inHome, namespace == metav1.NamespaceSystem || a.homes[namespace] != nil
}

// next returns the first step from a target to cluster-admin, or nil.
func (a *Administrators) next(target Target) *step { return a.search(target, nil) }

func (a *Administrators) search(target Target, seen sets.Set[Target]) *step {
	where, leads := a.placeOf(target.Namespace)
	if !leads {
		return nil
	}
	powers := a.powers[target.Definition()]
	if powers == nil || seen.Has(target) {
		return nil
	}
	if way := powers.first(where); way != nil {
		if where != inHome || target.Namespace == metav1.NamespaceSystem {
			return &step{target: target, can: way.can}
		}
		return &step{target: target, can: way.can + ", and so act as", as: a.homes[target.Namespace]}
	}
	if seen == nil {
		seen = sets.New[Target]()
	}
	seen.Insert(target) // Two roles may each allow binding the other.
	for _, object := range powers.named {
		if object.kind == KindRole || object.kind == KindClusterRole {
			if binds := a.search(Target{Namespace: target.Namespace, Kind: object.kind, Role: object.name}, seen); binds != nil {
				return &step{target: target, can: object.can, binds: binds}
			}
		} else if i := slices.IndexFunc(a.found, func(found *administrator) bool { return a.reaches(object, target.Namespace, found) }); i >= 0 {
			return &step{target: target, can: object.can, as: a.found[i]}
		}
	}
	return nil
}

// reaches reports whether an object that a role names, in a namespace or cluster-wide, stands for found.
func (a *Administrators) reaches(object named, namespace string, found *administrator) bool {
	home := found.home()
	switch {
	case object.kind == rbacv1.UserKind, object.kind == rbacv1.GroupKind:
		return namespace == "" && found.Kind == object.kind && found.Name == object.name
	case home == "", namespace != "" && namespace != home:
		return false
	case object.kind == kindSecret:
		return a.kubeconfigs[types.NamespacedName{Namespace: home, Name: object.name}] == found.Subject
	}
	return found.Kind == rbacv1.GroupKind || found.Name == object.name
}

// Makes reports whether the target makes its holder an administrator.
func (a *Administrators) Makes(target Target) bool { return a != nil && a.next(target) != nil }

// Binds reports whether the target gives "bind" cluster-wide, by which the admission policy knows an administrator.
func (a *Administrators) Binds(target Target) bool {
	if a == nil || target.Namespace != "" {
		return false
	}
	powers := a.powers[target.Definition()]
	return powers != nil && powers.clusterWide&(1<<slices.IndexFunc(ways, func(w way) bool { return w.can == bindAnyRole })) != 0
}

// Knows reports whether Makes is right about the target, given the rules that its role has now.
func (a *Administrators) Knows(target Target, rules []rbacv1.PolicyRule) bool {
	_, leads := a.placeOf(target.Namespace)
	return !leads || reflect.DeepEqual(powersOf(rules), a.powers[target.Definition()])
}

// Namespaced returns every target in a namespace that makes its holder an administrator.
func (a *Administrators) Namespaced() sets.Set[Target] {
	targets := sets.New[Target]()
	if a == nil {
		return targets
	}
	namespaces := sets.KeySet(a.homes).Insert(a.directory, adminv1.SystemNamespace, metav1.NamespaceSystem).UnsortedList()
	for target := range a.powers {
		places := namespaces
		if target.Kind == KindRole {
			places = []string{target.Namespace}
		}
		for _, target.Namespace = range places {
			if a.Makes(target) {
				targets.Insert(target)
			}
		}
	}
	return targets
}

// Path is how the holder of a target becomes cluster-admin, with a sentence for each step.
type Path []string

func (p Path) String() string { return strings.Join(p, "; ") }

// Path returns nil if the target makes no administrator.
func (a *Administrators) Path(target Target) Path {
	if a == nil {
		return nil
	}
	var path Path
	for step, lead := a.next(target), target.String(); step != nil; {
		text := lead + " can " + step.can
		switch {
		case step.as != nil:
			path = append(path, text+" "+step.as.describe())
			step, lead = step.as.step, "binding "+step.as.binding+" gives it "+step.as.target.String()+", which"
		case step.binds != nil:
			path = append(path, text+" "+step.binds.target.Kind+" "+step.binds.target.Role)
			step, lead = step.binds, step.binds.target.String()
		default:
			return append(path, text)
		}
	}
	return nil
}

func (a *administrator) describe() string {
	switch home := a.home(); {
	case a.Namespace != "":
		return a.Kind + " " + home + "/" + a.Name
	case home != "":
		return "a member of Group " + a.Name
	}
	return a.Kind + " " + a.Name
}
