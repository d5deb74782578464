package bindings

import (
	"time"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
)

// Change is a subject that gained or lost a target, as the audit log tells it.
type Change struct {
	Subject rbacv1.Subject
	Target  access.Target
	Bound   bool
	Cause   string
}

// All returns everything that is bound.
func (x *Index) All() map[rbacv1.Subject][]access.Target {
	x.mu.RLock()
	defer x.mu.RUnlock()
	all := make(map[rbacv1.Subject][]access.Target, len(x.bySubject))
	for subject, entries := range x.bySubject {
		for _, e := range entries {
			if e.binding != "" {
				all[subject] = append(all[subject], e.target.Value())
			}
		}
	}
	return all
}

// Until returns the end that a subject's binding records, which is zero for never.
func (x *Index) Until(subject rbacv1.Subject, target access.Target) (until time.Time, bound bool) {
	e, _ := x.get(unique.Make(target), subject)
	return e.end.time(), e.binding != ""
}
