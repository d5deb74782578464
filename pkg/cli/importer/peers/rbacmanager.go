package peers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

const rbacManager = "rbac-manager"

type rbacDefinition struct {
	header
	Bindings []struct {
		Name                string        `json:"name"`
		Subjects            []rbacSubject `json:"subjects"`
		ClusterRoleBindings []struct {
			ClusterRole string `json:"clusterRole"`
		} `json:"clusterRoleBindings"`
		RoleBindings []rbacRoleBinding `json:"roleBindings"`
	} `json:"rbacBindings"`
	Status struct{} `json:"status"`
}

type rbacSubject struct {
	rbacv1.Subject   `json:",inline"`
	ImagePullSecrets []string `json:"imagePullSecrets"`
	Automount        *bool    `json:"automountServiceAccountToken"`
}

type rbacRoleBinding struct {
	ClusterRole       string               `json:"clusterRole"`
	Role              string               `json:"role"`
	Namespace         string               `json:"namespace"`
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// rbacDefinition makes a Group of each binding.
func (r *reader) rbacDefinition(where string, manifest []byte) {
	definition, ok := decode[rbacDefinition](r, where, manifest)
	if !ok {
		return
	}
	r.Definitions = append(r.Definitions, batch.Origin{Tool: rbacManager, Object: definition.Metadata.Name})
	seen := map[string]int{}
	for _, binding := range definition.Bindings {
		binding.Name = norm.NFC.String(binding.Name) // An accent can be written in two ways.
		object := definition.Metadata.Name + "/" + binding.Name
		// rbac-manager lets bindings share a name. Each keeps its own subjects and roles.
		if seen[binding.Name]++; seen[binding.Name] > 1 {
			object += fmt.Sprintf("#%d", seen[binding.Name])
			r.Notef(where, "several bindings are named %.80q, so their Groups are numbered; keep them in this order", binding.Name)
		}
		group := batch.Group{
			Where:  fmt.Sprintf("binding %.80s of %s", binding.Name, where),
			Name:   strings.Trim(notInName.ReplaceAllString(strings.ToLower(object), "-"), "-"),
			Origin: batch.Origin{Tool: rbacManager, Object: object},
		}
		g := grants{report: &r.Report, where: group.Where, origin: group.Origin}
		for _, entry := range binding.ClusterRoleBindings {
			g.clusterWide(entry.ClusterRole)
		}
		for _, entry := range binding.RoleBindings {
			g.roleBinding(entry)
		}
		group.Spec.Grants = g.list
		r.subjects(&group, binding.Subjects)
		r.Groups = append(r.Groups, group)
	}
}

// roleBinding follows rbac-manager's order: clusterRole comes before role, and a selector before the
// namespace. To it "namespaceSelector: {}" is no selector, but "matchLabels: {}" matches everything.
func (g *grants) roleBinding(entry rbacRoleBinding) {
	r := role{clusterRole: entry.ClusterRole}
	if entry.ClusterRole == "" {
		r.role = entry.Role
	} else if entry.Role != "" {
		g.report.Notef(g.where, "role %.80q is left out: rbac-manager ignores it beside a clusterRole", entry.Role)
	}
	selector := entry.NamespaceSelector
	selects := selector.MatchLabels != nil || len(selector.MatchExpressions) > 0
	switch {
	case r == role{} || !selects && entry.Namespace == "":
		g.report.Refusef(g.where, "each entry of roleBindings needs a role or clusterRole, and a namespace or namespaceSelector")
	case !selects:
		g.in(r, entry.Namespace)
	default:
		if entry.Namespace != "" {
			g.report.Notef(g.where, "namespace %.80q is left out: rbac-manager ignores it beside a selector", entry.Namespace)
		}
		g.selected(r, selector)
	}
}

func (g *grants) selected(r role, selector metav1.LabelSelector) {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		g.report.Refusef(g.where, "namespaceSelector: %v", err)
		return
	}
	g.report.Notef(g.where, "a selector never matches kube-*, %s or the directory; grant those by name if they are needed", adminv1.SystemNamespace)
	if parsed.Empty() {
		g.report.Notef(g.where, `"matchLabels: {}" matched every namespace, and becomes namespaces: ["*"]`)
		g.add(r, ":all").Namespaces = []string{"*"}
		return
	}
	own := &adminv1.NamespaceSelector{}
	for key, value := range selector.MatchLabels {
		if own.MatchLabels == nil {
			own.MatchLabels = map[string]adminv1.LabelValue{}
		}
		own.MatchLabels[key] = adminv1.LabelValue(value)
	}
	positive := len(own.MatchLabels) > 0
	for _, term := range selector.MatchExpressions {
		requirement := adminv1.LabelRequirement{Key: term.Key, Operator: term.Operator}
		for _, value := range term.Values {
			requirement.Values = append(requirement.Values, adminv1.LabelValue(value))
		}
		own.MatchExpressions = append(own.MatchExpressions, requirement)
		positive = positive || term.Operator == metav1.LabelSelectorOpIn || term.Operator == metav1.LabelSelectorOpExists
	}
	if !positive { // Roster wants a positive term, and every namespace has this label.
		own.MatchExpressions = append(own.MatchExpressions, adminv1.LabelRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists})
	}
	g.add(r, ":"+digest(selector.String())).NamespaceSelector = own
}

func (r *reader) subjects(group *batch.Group, subjects []rbacSubject) {
	seen := sets.New[adminv1.ExternalSubject]()
	for _, subject := range subjects {
		external := adminv1.ExternalSubject{Kind: subject.Kind, Name: subject.Name}
		switch {
		case subject.Name == "" || !slices.Contains([]string{rbacv1.UserKind, rbacv1.GroupKind, rbacv1.ServiceAccountKind}, subject.Kind):
			r.Refusef(group.Where, "each subject needs a name, and the kind User, Group or ServiceAccount")
		case subject.Kind == rbacv1.ServiceAccountKind:
			r.bot(group, subject)
		case strings.HasPrefix(subject.Name, "system:"):
			r.Notef(group.Where, "%s %.80q is left out: Roster binds no name that starts with system:, so it needs a binding of its own", subject.Kind, subject.Name)
		case !seen.Has(external):
			seen.Insert(external)
			group.Spec.ExternalSubjects = append(group.Spec.ExternalSubjects, external)
		}
	}
}

// bot makes a User in place of a ServiceAccount, since Roster binds only its own. The namespace is part
// of the name: two teams' "ci" accounts must not pool their access.
func (r *reader) bot(group *batch.Group, subject rbacSubject) {
	account := subject.Namespace + "/" + subject.Name
	if subject.Namespace == "" {
		r.Notef(group.Where, "ServiceAccount %.80q is left out: it names no namespace, so rbac-manager could not create it", subject.Name)
		return
	}
	i, found := r.bots[account]
	if !found {
		i, r.bots[account] = len(r.Users), len(r.Users)
		r.Users = append(r.Users, batch.User{
			Where: "ServiceAccount " + account, Name: subject.Name + "." + subject.Namespace, Bot: true,
			Origin: batch.Origin{Tool: rbacManager, Object: account},
		})
	}
	bot := &r.Users[i]
	if !found {
		r.Notef(bot.Where, "becomes the User %s, a new identity; pods that run as the old one need a binding of their own", bot.Name)
	}
	if len(subject.ImagePullSecrets) > 0 || subject.Automount != nil {
		r.Notef(bot.Where, "imagePullSecrets and automountServiceAccountToken have no equivalent")
	}
	if !slices.Contains(bot.Groups, group.Name) {
		bot.Groups = append(bot.Groups, group.Name)
	}
}
