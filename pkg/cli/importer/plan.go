package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/pager"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

// Action is what an import does with one object.
type Action int

// The actions.
const (
	Created Action = iota
	Updated
	Unchanged
)

func (a Action) String() string { return [...]string{"created", "updated", "unchanged"}[a] }

// Existing is what a namespace holds, by name. The zero value is an empty one.
type Existing struct {
	Users  map[string]*adminv1.User
	Groups map[string]*adminv1.Group
}

// List reads what a namespace holds.
func List(ctx context.Context, client adminclient.AdminV1Interface, namespace string) (Existing, error) {
	users, err := list[*adminv1.User](ctx, client.Users(namespace).List)
	if err != nil {
		return Existing{}, fmt.Errorf("listing Users: %w", err)
	}
	groups, err := list[*adminv1.Group](ctx, client.Groups(namespace).List)
	if err != nil {
		return Existing{}, fmt.Errorf("listing Groups: %w", err)
	}
	return Existing{Users: users, Groups: groups}, nil
}

func list[T metav1.Object, L runtime.Object](ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error)) (map[string]T, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return page(ctx, options)
	})
	pages.PageSize = 2000
	byName := map[string]T{}
	return byName, pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(T)
		object.SetManagedFields(nil) // They are most of an object's size, and an update without them keeps them.
		byName[object.GetName()] = object
		return nil
	})
}

// Plan is the difference between a file and a cluster. Nothing may be written if its Report has an error.
type Plan struct {
	batch.Report
	rules  Rules
	groups []change[*adminv1.Group]
	users  []change[*adminv1.User]
}

type object interface {
	*adminv1.User | *adminv1.Group
	metav1.Object
	runtime.Object
}

// change takes one object from before, which is nil if there is none, to after.
type change[T object] struct {
	before, after T
	// merge works after out, again if someone else changes the object meanwhile.
	merge func(before T, report *batch.Report) T
}

func newChange[T object](before T, report *batch.Report, merge func(T, *batch.Report) T) change[T] {
	return change[T]{before: before, after: merge(before, report), merge: merge}
}

func (c change[T]) action() Action {
	switch {
	case c.before == nil:
		return Created
	case equality.Semantic.DeepEqual(c.before, c.after):
		return Unchanged
	}
	return Updated
}

// NewPlan works out every change. It makes no request.
func NewPlan(b *batch.Batch, existing Existing, rules Rules) *Plan {
	p := &Plan{rules: rules}
	for _, entry := range b.Groups {
		p.groups = append(p.groups, newChange(existing.Groups[entry.Name], &p.Report, func(before *adminv1.Group, report *batch.Report) *adminv1.Group {
			return rules.mergeGroup(before, entry, report)
		}))
	}
	for _, entry := range b.Users {
		p.users = append(p.users, newChange(existing.Users[entry.Name], &p.Report, func(before *adminv1.User, report *batch.Report) *adminv1.User {
			return rules.mergeUser(before, entry, report)
		}))
	}
	if existing.Groups != nil {
		p.checkMemberships(b, existing)
		p.checkSecondAccounts(b, existing)
	}
	return p
}

// checkSecondAccounts finds people whose address gives them a new name, though they have a User already.
// A new account would get round a suspension, or be suspended in the real one's place.
func (p *Plan) checkSecondAccounts(b *batch.Batch, existing Existing) {
	byAddress := map[string]*adminv1.User{}
	for _, name := range slices.Sorted(maps.Keys(existing.Users)) {
		user := existing.Users[name]
		for _, address := range []string{strings.ToLower(user.Spec.Email), user.Annotations[AnnotationAddress]} {
			if address != "" && (byAddress[address] == nil || access.Inactive(user, p.rules.Now) != "") {
				byAddress[address] = user
			}
		}
	}
	for _, entry := range b.Users {
		switch other := cmp.Or(byAddress[entry.Address], byAddress[strings.ToLower(entry.Email)]); {
		case entry.Address == "" || other == nil || existing.Users[entry.Name] != nil:
		case access.Inactive(other, p.rules.Now) != "" && !entry.Inactive && !p.rules.Reactivate:
			p.Refusef(entry.Where, `%s would be a second account for %s, who is suspended or has expired; put that name in a "username" column`, entry.Name, other.Name)
		case access.Inactive(other, p.rules.Now) == "" && entry.Inactive:
			p.Refusef(entry.Where, `%s would be a second, suspended account for %s, who would stay active; put that name in a "username" column`, entry.Name, other.Name)
		default:
			p.Notef(entry.Where, "%s is a new User, though %s has the same address", entry.Name, other.Name)
		}
	}
}

// checkMemberships finds memberships that give nothing, and Users outside the file who would get the
// access of a Group in it.
func (p *Plan) checkMemberships(b *batch.Batch, existing Existing) {
	imported := map[string]string{}
	for _, entry := range b.Groups {
		imported[entry.Name] = entry.Where
	}
	listed, missing := map[string][]string{}, sets.New[string]()
	for _, entry := range b.Users {
		listed[entry.Name] = entry.Groups
		for _, group := range entry.Groups {
			if existing.Groups[group] == nil && imported[group] == "" {
				missing.Insert(group)
			}
		}
	}
	for _, group := range sets.List(missing) {
		p.Notef("Group "+group, "not found; the members get its access once it is created")
	}
	for _, name := range slices.Sorted(maps.Keys(existing.Users)) {
		for _, m := range existing.Users[name].Spec.Groups {
			switch where := imported[m.Name]; {
			case where == "" || slices.Contains(listed[name], m.Name):
			case existing.Groups[m.Name] == nil:
				p.Refusef(where, "the User %s already names a Group %s, and would gain this access; rename the binding in the file", name, m.Name)
			case sameTool(existing.Users[name], existing.Groups[m.Name]):
				p.Refusef(where, "the User %s is no longer a subject, and would have this access; delete it, or take it out of the Group %s", name, m.Name)
			default:
				p.Notef(name, "not in the file, but still a member of the Group %s", m.Name)
			}
		}
	}
}

// sameTool reports whether both were imported from one tool's manifests.
func sameTool(user *adminv1.User, group *adminv1.Group) bool {
	tool, _, imported := strings.Cut(user.Annotations[AnnotationOrigin], "/")
	return imported && strings.HasPrefix(group.Annotations[AnnotationOrigin], tool+"/")
}

// Len counts the objects.
func (p *Plan) Len() int { return len(p.groups) + len(p.users) }

// Returning returns, as they are now, the suspended or expired Users that the plan brings back.
func (p *Plan) Returning() []*adminv1.User {
	var users []*adminv1.User
	for _, c := range p.users {
		if c.before != nil && access.Inactive(c.before, p.rules.Now) != "" && access.Inactive(c.after, p.rules.Now) == "" {
			users = append(users, c.before)
		}
	}
	return users
}

// Objects returns the objects as they will be, Groups first.
func (p *Plan) Objects() []runtime.Object {
	objects := make([]runtime.Object, 0, p.Len())
	for _, c := range p.groups {
		objects = append(objects, c.after)
	}
	for _, c := range p.users {
		objects = append(objects, c.after)
	}
	return objects
}
