package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// Action is what an import does with one object.
type Action int

// The actions.
const (
	Created Action = iota
	Updated
	Unchanged
	// Suspended is an update that ends all of a User's access.
	Suspended
)

func (a Action) String() string {
	return [...]string{"created", "updated", "unchanged", "suspended"}[a]
}

// Plan is the difference between a file and a cluster. Nothing may be written if its Report has an error.
type Plan struct {
	batch.Report
	rules  Rules
	groups []change[*adminv1.Group]
	users  []change[*adminv1.User]
}

type object[T any] interface {
	*adminv1.User | *adminv1.Group
	metav1.Object
	runtime.Object
	DeepCopyInto(T)
}

// change takes one object from before, which is nil if there is none, to after.
type change[T object[T]] struct {
	before, after T
	action        Action
	// absent marks someone on the list who has no row, or a Group whose binding has left its definition.
	absent bool
	// merge works after out, again if someone else changes the object meanwhile.
	merge func(before T, report *batch.Report) T
}

func newChange[T object[T]](before T, report *batch.Report, merge func(T, *batch.Report) T) change[T] {
	c := change[T]{before: before, after: merge(before, report), merge: merge, action: Updated}
	if before == nil {
		c.action = Created
	} else if equality.Semantic.DeepEqual(c.before, c.after) {
		c.action, c.after = Unchanged, before
	}
	return c
}

// NewPlan works out every change. It makes no request.
func NewPlan(b *batch.Batch, existing Existing, rules Rules) *Plan {
	p, rows := &Plan{rules: rules}, b.Users
	p.rules.hasGroups = b.HasGroups
	existing.sorted = slices.SortedFunc(maps.Values(existing.Users), func(a, b *adminv1.User) int { return cmp.Compare(a.Name, b.Name) })
	// Only a list in a cluster is tracked: manifests for Git carry no record of one.
	tracked := b.IsList && existing.Users != nil
	if tracked {
		rows = p.identify(rows, existing, p.findList(rows, existing))
	} else {
		p.rules.List = ""
	}
	for _, entry := range b.Groups {
		p.groups = append(p.groups, newChange(existing.Groups[entry.Name], &p.Report, func(before *adminv1.Group, report *batch.Report) *adminv1.Group {
			return p.rules.mergeGroup(before, entry, report)
		}))
	}
	p.planDroppedGroups(b, existing)
	for _, entry := range rows {
		p.users = append(p.users, newChange(existing.Users[entry.Name], &p.Report, func(before *adminv1.User, report *batch.Report) *adminv1.User {
			return p.rules.mergeUser(before, entry, report)
		}))
	}
	if existing.Groups != nil {
		p.checkMemberships(b, existing)
		p.checkSecondAccounts(rows, existing)
	}
	if tracked {
		p.checkNamesakes(rows, existing)
		p.planAbsent(rows, existing)
	}
	return p
}

// planDroppedGroups takes the imported access out of each Group whose binding was removed or renamed.
func (p *Plan) planDroppedGroups(b *batch.Batch, existing Existing) {
	definitions, inFile := sets.New(b.Definitions...), sets.New[string]()
	for _, entry := range b.Groups {
		inFile.Insert(entry.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(existing.Groups)) {
		group := existing.Groups[name]
		tool, object, _ := strings.Cut(group.Annotations[AnnotationOrigin], "/")
		definition, _, _ := strings.Cut(object, "/")
		if inFile.Has(name) || group.DeletionTimestamp != nil || !definitions.Has(batch.Origin{Tool: tool, Object: definition}) {
			continue
		}
		empty := batch.Group{Where: "Group " + name, Name: name, Origin: batch.Origin{Tool: tool, Object: object}}
		c := newChange(group, &p.Report, func(before *adminv1.Group, report *batch.Report) *adminv1.Group {
			return p.rules.mergeGroup(before, empty, report)
		})
		c.absent = true
		p.groups = append(p.groups, c)
	}
}

// checkMemberships finds memberships that give nothing, and Users outside the file who would get the
// access of a Group in it.
func (p *Plan) checkMemberships(b *batch.Batch, existing Existing) {
	imported := map[string]string{}
	for _, entry := range b.Groups {
		imported[entry.Name] = entry.Where
	}
	listed, notFound := map[string][]string{}, sets.New[string]()
	for _, entry := range b.Users {
		listed[entry.Name] = entry.AllGroups()
		for _, group := range listed[entry.Name] {
			if existing.Groups[group] == nil && imported[group] == "" {
				notFound.Insert(group)
			}
		}
	}
	for _, group := range sets.List(notFound) {
		p.Notef("Group "+group, "not found; the members get its access once it is created")
	}
	for _, user := range existing.sorted {
		name := user.Name
		for _, m := range user.Spec.Groups {
			switch where := imported[m.Name]; {
			case where == "" || slices.Contains(listed[name], m.Name):
			case existing.Groups[m.Name] == nil:
				p.Refusef(where, "the User %s already names a Group %s, and would gain this access; rename the binding in the file", name, m.Name)
			case sameTool(user, existing.Groups[m.Name]):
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

// NewNames returns the names of the Users that the plan creates.
func (p *Plan) NewNames() []string {
	var names []string
	for _, c := range p.users {
		if c.before == nil {
			names = append(names, c.after.Name)
		}
	}
	return names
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
