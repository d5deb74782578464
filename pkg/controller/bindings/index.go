package bindings

import (
	"slices"
	"sync"
	"time"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Index says what Roster's bindings give each subject. Like a cache, it is only data: the bindings loop
// writes it, and others read it. Unlike one, it shows a write before the watch does.
type Index struct {
	mu        sync.RWMutex
	bySubject map[rbacv1.Subject][]entry
}

type entry struct {
	target unique.Handle[access.Target]
	// binding is the name of the one that has the subject. It is empty while the addition is under way.
	binding string
	// end is what that binding records for the subject.
	end end
	// stray marks a subject that someone else put there. It must not keep a new User from an account.
	stray bool
}

// Bound reports whether a User is a subject of the target's bindings.
func (x *Index) Bound(user cache.ObjectName, target access.Target) bool {
	return x.has(target, SubjectOf(user))
}

func (x *Index) has(target access.Target, subject rbacv1.Subject) bool {
	return x.binding(unique.Make(target), subject) != ""
}

// Has reports whether Roster has bound a ServiceAccount of the name to anything, or is about to.
func (x *Index) Has(name cache.ObjectName) bool {
	return slices.ContainsFunc(x.of(SubjectOf(name)), func(e entry) bool { return !e.stray })
}

// Names returns the ServiceAccounts that are bound to anything.
func (x *Index) Names() (names []cache.ObjectName) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for subject := range x.bySubject {
		if name, ok := userOf(subject); ok {
			names = append(names, name)
		}
	}
	return names
}

func (x *Index) externals() map[rbacv1.Subject][]entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	externals := map[rbacv1.Subject][]entry{}
	for subject, entries := range x.bySubject {
		if subject.Kind != rbacv1.ServiceAccountKind {
			externals[subject] = slices.Clone(entries)
		}
	}
	return externals
}

func (x *Index) of(subject rbacv1.Subject) []entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.bySubject[subject])
}

func (x *Index) get(target unique.Handle[access.Target], subject rbacv1.Subject) (entry, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	entries := x.bySubject[subject]
	if i := find(entries, target); i >= 0 {
		return entries[i], true
	}
	return entry{}, false
}

// binding returns the name of the binding that gives a subject the target, or "".
func (x *Index) binding(target unique.Handle[access.Target], subject rbacv1.Subject) string {
	e, _ := x.get(target, subject)
	return e.binding
}

func (x *Index) set(subject rbacv1.Subject, e entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	entries := x.bySubject[subject]
	if i := find(entries, e.target); i >= 0 {
		entries[i] = e
	} else {
		x.bySubject[subject] = append(entries, e)
	}
}

func (x *Index) delete(target unique.Handle[access.Target], subject rbacv1.Subject) {
	x.mu.Lock()
	defer x.mu.Unlock()
	entries := x.bySubject[subject]
	if i := find(entries, target); i >= 0 && len(entries) == 1 {
		delete(x.bySubject, subject)
	} else if i >= 0 {
		x.bySubject[subject] = slices.Delete(entries, i, i+1)
	}
}

// find begins with the newest, which a sync that is adding asks for again and again.
func find(entries []entry, target unique.Handle[access.Target]) int {
	i := len(entries) - 1
	for i >= 0 && entries[i].target != target {
		i--
	}
	return i
}

// replace takes in that some of a target's bindings have changed, and returns who gained and who lost it.
func (x *Index) replace(target unique.Handle[access.Target], before, after []*rbacv1.RoleBinding) (added, removed []rbacv1.Subject) {
	was, now := locate(before, target.Value()), locate(after, target.Value())
	for subject, binding := range was {
		if now[subject] == "" && x.binding(target, subject) == binding {
			x.delete(target, subject)
			removed = append(removed, subject)
		}
	}
	ends := map[string]map[string]time.Time{}
	for _, binding := range after {
		ends[binding.Name] = readEnds(binding)
	}
	for subject, binding := range now {
		e := entry{target: target, binding: binding}
		if len(ends[binding]) > 0 {
			e.end = endOf(ends[binding][endKey(subject)])
		}
		// Of several bindings that have a subject, the one in the index counts for as long as it has it.
		current, _ := x.get(target, subject)
		if e.stray = current.stray; current != e && (current.binding == "" || current.binding == was[subject]) {
			x.set(subject, e)
		}
		if current.binding == "" {
			added = append(added, subject)
		}
	}
	return added, removed
}

// SubjectOf returns the subject that stands for a User in a binding.
func SubjectOf(user cache.ObjectName) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: user.Namespace, Name: user.Name}
}

func externalSubject(external adminv1.ExternalSubject) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: external.Kind, Name: external.Name}
}

func userOf(subject rbacv1.Subject) (cache.ObjectName, bool) {
	return cache.NewObjectName(subject.Namespace, subject.Name), subject.Kind == rbacv1.ServiceAccountKind
}
