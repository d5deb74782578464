package bindings

import (
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// edits holds changed Users until a worker works out their targets. One User can reach thousands, and in
// the handler, which all namespaces share, a tenant's edits would hold up everyone's revocations.
type edits struct {
	queue *queue.Queue[cache.ObjectName]

	mu sync.Mutex
	// waiting has, for each name, a User with all that any of its waiting versions names.
	waiting map[cache.ObjectName]*adminv1.User
}

// add takes versions of one User.
func (e *edits) add(versions ...*adminv1.User) {
	if len(versions) == 0 {
		return
	}
	name := cache.MetaObjectToName(versions[0])
	for _, version := range versions {
		e.merge(name, &version.Spec)
	}
	e.queue.Add(name)
}

func (e *edits) merge(name cache.ObjectName, spec *adminv1.UserSpec) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.waiting[name] == nil {
		e.waiting[name] = &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	}
	all := &e.waiting[name].Spec
	all.IsAdmin, all.Grants, all.Groups = all.IsAdmin || spec.IsAdmin, append(all.Grants, spec.Grants...), append(all.Groups, spec.Groups...)
}

// take returns nil if nothing waits.
func (e *edits) take(name cache.ObjectName) *adminv1.User {
	e.mu.Lock()
	user := e.waiting[name]
	delete(e.waiting, name)
	e.mu.Unlock()
	if user != nil {
		slices.SortFunc(user.Spec.Groups, func(a, b adminv1.Membership) int { return strings.Compare(a.Name, b.Name) })
		user.Spec.Groups = slices.CompactFunc(user.Spec.Groups, func(a, b adminv1.Membership) bool { return a.Name == b.Name })
	}
	return user
}
