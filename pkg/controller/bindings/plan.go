package bindings

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// MaxSubjects is the most subjects that Roster puts in one binding.
const MaxSubjects = 250

// change is one write to one binding. Removals and additions never share a change, so that a refused
// addition cannot hold back a removal.
type change struct {
	// binding is as it should be, with the resourceVersion that it was planned from.
	binding        *rbacv1.RoleBinding
	verb           verb
	added, removed []rbacv1.Subject
}

type verb int

const (
	update verb = iota
	create
	remove
)

func namePrefix(target access.Target) string {
	return adminv1.BindingPrefix + strings.ToLower(target.Kind) + ":" + target.Role + ":"
}

// wellNamed is false for a binding that has Roster's prefix but that Roster would not have made.
func wellNamed(binding *rbacv1.RoleBinding, target access.Target) bool {
	number, ok := strings.CutPrefix(binding.Name, namePrefix(target))
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// locate says which binding has each subject. Of several, a well-named one counts, and of those the first.
func locate(bindings []*rbacv1.RoleBinding, target access.Target) map[rbacv1.Subject]string {
	bound := map[rbacv1.Subject]string{}
	for _, binding := range slices.Backward(bindings) {
		if wellNamed(binding, target) {
			for _, subject := range binding.Subjects {
				bound[subject] = binding.Name
			}
		}
	}
	return bound
}

// planRemovals returns the changes that leave in each binding only the subjects that keep says, once.
func planRemovals(bindings []*rbacv1.RoleBinding, keep func(subject rbacv1.Subject, binding string) bool) []change {
	var changes []change
	for _, binding := range bindings {
		var removed []rbacv1.Subject
		kept, seen := make([]rbacv1.Subject, 0, len(binding.Subjects)), make(sets.Set[rbacv1.Subject], len(binding.Subjects))
		for _, subject := range binding.Subjects {
			if !keep(subject, binding.Name) {
				removed = append(removed, subject)
			} else if !seen.Has(subject) {
				kept = append(kept, subject)
				seen.Insert(subject)
			}
		}
		if len(kept) == len(binding.Subjects) && len(kept) > 0 {
			continue
		}
		next := *binding
		next.Subjects = kept
		verb := update
		if len(kept) == 0 {
			// A deleted binding that a finalizer holds still grants, so that one is emptied first.
			if next.Finalizers = nil; len(binding.Finalizers) == 0 {
				verb = remove
			}
		}
		changes = append(changes, change{binding: &next, verb: verb, removed: removed})
	}
	return changes
}

// planAdditions returns the changes that put the missing subjects where there is room, then into new
// bindings, and that restore labels and owners.
func planAdditions(bindings []*rbacv1.RoleBinding, missing []rbacv1.Subject, target access.Target, owner metav1.OwnerReference) []change {
	var changes []change
	fill := func(binding *rbacv1.RoleBinding, verb verb) {
		room := min(len(missing), max(0, MaxSubjects-len(binding.Subjects)))
		next := *binding
		if repaired := repairMetadata(&next, owner); room > 0 || (repaired && len(next.Subjects) > 0) {
			next.Subjects = slices.Concat(binding.Subjects, missing[:room])
			changes = append(changes, change{binding: &next, verb: verb, added: missing[:room]})
			missing = missing[room:]
		}
	}
	taken := sets.New[string]()
	for _, binding := range bindings {
		if taken.Insert(binding.Name); wellNamed(binding, target) {
			fill(binding, update)
		}
	}
	for number := 0; len(missing) > 0; number++ {
		if name := namePrefix(target) + strconv.Itoa(number); !taken.Has(name) {
			fill(&rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: target.Namespace, Name: name},
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: target.Kind, Name: target.Role},
			}, create)
		}
	}
	return changes
}

var derivedLabels = adminv1.DerivedLabels()

// repairMetadata leaves alone what others add: undoing a webhook's label would never end.
func repairMetadata(binding *rbacv1.RoleBinding, owner metav1.OwnerReference) (repaired bool) {
	for key, value := range derivedLabels {
		if binding.Labels[key] != value {
			labels := map[string]string{}
			maps.Copy(labels, binding.Labels)
			maps.Copy(labels, derivedLabels)
			binding.Labels, repaired = labels, true
		}
	}
	if !slices.ContainsFunc(binding.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID }) {
		binding.OwnerReferences, repaired = []metav1.OwnerReference{owner}, true
	}
	return repaired
}
