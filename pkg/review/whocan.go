package review

import (
	"cmp"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
)

// Question is a request as the API server's authorizer sees it.
type Question struct {
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Name        string `json:"name,omitempty"`
	// Path is set in place of the four above for a URL such as /metrics.
	Path string `json:"path,omitempty"`
	// Namespace is empty for cluster-wide.
	Namespace string `json:"namespace,omitempty"`
	// Anywhere widens a cluster-wide question to each namespace as well.
	Anywhere bool `json:"anywhere,omitempty"`
}

func (q Question) String() string {
	text := q.Verb + " " + cmp.Or(q.Path, q.Resource)
	if q.Group != "" {
		text += "." + q.Group
	}
	if q.Subresource != "" {
		text += "/" + q.Subresource
	}
	if q.Name != "" {
		text += " named " + q.Name
	}
	switch {
	case q.Anywhere:
		return text + " in any namespace"
	case q.Namespace != "":
		return text + " in namespace " + q.Namespace
	}
	return text + " cluster-wide"
}

func (q Question) rule() rbacv1.PolicyRule {
	if q.Path != "" {
		return rbacv1.PolicyRule{Verbs: []string{q.Verb}, NonResourceURLs: []string{q.Path}}
	}
	resource := q.Resource
	if q.Subresource != "" {
		resource += "/" + q.Subresource
	}
	wanted := rule(q.Group, []string{resource}, q.Verb)
	wanted.ResourceNames = []string{q.Name} // The authorizer compares an empty name like any other.
	return wanted
}

func (q Question) reaches(target access.Target) bool {
	return target.Namespace == "" || q.Path == "" && (q.Anywhere || target.Namespace == q.Namespace)
}

// WhoCan returns those whom RBAC allows the request now, each with the entries that allow it.
func (r Reviewer) WhoCan(q Question) []*Holder {
	rules := r.roleRules()
	allows := perTarget(func(target access.Target) bool { return q.reaches(target) && covers(rules.of(target), q.rule()) })
	x := r.newIndex(rules, allows)
	var holders []*Holder
	for holder := range x.holders(x.others()) {
		// A workload's ServiceAccount that is missing stays, with that status: whoever deploys there can make it.
		isPerson := holder.Kind == KindRosterUser || holder.Status == StatusNoUser
		holder.keep(func(entry *Entry) bool { return entry.State != Pending && (entry.State != Dormant || !isPerson) })
		if holder.PassedOver = nil; len(holder.Access) > 0 {
			holders = append(holders, holder)
		}
	}
	return holders
}

// NamedOnly returns the names of the objects for which some binding allows a request that it does not
// allow for all. An answer to a question with no name leaves those out.
func (r Reviewer) NamedOnly(q Question) []string {
	if q.Name != "" || q.Path != "" {
		return nil
	}
	rules, names := r.roleRules(), sets.New[string]()
	for binding := range r.RBAC().Bindings {
		if len(binding.Subjects) == 0 || !q.reaches(binding.Target) {
			continue
		}
		all := rules.of(binding.Target)
		for _, limited := range all {
			only := limited.ResourceNames
			limited.ResourceNames = nil
			if len(only) > 0 && covers([]rbacv1.PolicyRule{limited}, q.rule()) && !covers(all, q.rule()) {
				names.Insert(only...)
			}
		}
	}
	return sets.List(names)
}

// Verbs returns every verb that a role names.
func (o *Objects) Verbs() sets.Set[string] {
	verbs := sets.New[string]()
	for _, rules := range o.roleRules() {
		for i := range rules {
			verbs.Insert(rules[i].Verbs...)
		}
	}
	return verbs
}
