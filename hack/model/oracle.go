// Package model is the other side of the randomised tests: a world that changes at random, and an
// oracle that says who should have what. It shares no logic with pkg/access.
package model

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/hack/controlplane"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const directory = "roster-users"

// Fact is one subject holding one role in one place.
type Fact struct {
	// Who is a username as the API server sees it, or "group:" and a group's name.
	Who string
	// Namespace is empty for cluster-wide.
	Namespace string
	// Role is "ClusterRole/name" or "Role/name".
	Role string
}

// AccountName is the username of a ServiceAccount.
func AccountName(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

// State is all that decides access.
type State struct {
	Asked
	Users      []adminv1.User
	Groups     []adminv1.Group
	Namespaces []corev1.Namespace
	// Roles holds "namespace/name", with an empty namespace for a ClusterRole.
	Roles sets.Set[string]
	// Operators are the namespaces with a ServiceAccount that someone has made cluster-admin.
	Operators sets.Set[string]
}

// Read reads the state from the server.
func Read(ctx context.Context, c *controlplane.ControlPlane) (*State, error) {
	all := metav1.ListOptions{}
	users, err1 := c.Roster.AdminV1().Users("").List(ctx, all)
	groups, err2 := c.Roster.AdminV1().Groups("").List(ctx, all)
	namespaces, err3 := c.Kube.CoreV1().Namespaces().List(ctx, all)
	roles, err4 := c.Kube.RbacV1().Roles("").List(ctx, all)
	clusterRoles, err5 := c.Kube.RbacV1().ClusterRoles().List(ctx, all)
	bindings, err6 := c.Kube.RbacV1().ClusterRoleBindings().List(ctx, metav1.ListOptions{LabelSelector: operator})
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return nil, err
	}
	s := &State{Users: users.Items, Groups: groups.Items, Namespaces: namespaces.Items, Roles: sets.New[string]()}
	s.Operators = sets.New[string]()
	for _, binding := range bindings.Items {
		s.Operators.Insert(binding.Subjects[0].Namespace)
	}
	for _, role := range roles.Items {
		s.Roles.Insert(role.Namespace + "/" + role.Name)
	}
	for _, role := range clusterRoles.Items {
		s.Roles.Insert("/" + role.Name)
	}
	if err := s.read(ctx, c); err != nil {
		return nil, err
	}
	return s, nil
}

func over(end *metav1.Time, now time.Time) bool { return end != nil && !end.After(now) }

// Active reports whether a User should have a ServiceAccount.
func Active(user *adminv1.User, now time.Time) bool {
	return user.DeletionTimestamp == nil && *user.Spec.IsActive && !over(user.Spec.ExpiresAt, now)
}

// Facts returns who should hold what. With no Roles, every role and named namespace counts as there.
func (s *State) Facts(now time.Time) sets.Set[Fact] {
	facts := sets.New(s.rights(now)...)
	give := func(who, home string, grants []adminv1.Grant) {
		for _, grant := range grants {
			for _, place := range s.places(grant, now) {
				role, key := "ClusterRole/"+grant.ClusterRole, "/"+grant.ClusterRole
				if grant.Role != "" {
					role, key = "Role/"+grant.Role, place+"/"+grant.Role
				}
				if (s.Roles == nil || s.Roles.Has(key)) && (home == directory || home == place) {
					facts.Insert(Fact{who, place, role})
				}
			}
		}
	}
	for _, group := range s.Groups {
		for _, subject := range group.Spec.ExternalSubjects {
			give(map[string]string{"Group": "group:"}[subject.Kind]+subject.Name, group.Namespace, group.Spec.Grants)
		}
	}
	for _, request := range s.Requests {
		if s.gives(&request, now) {
			give(AccountName(directory, request.Spec.User), directory, s.directoryGroup(request.Spec.Group).Spec.Grants)
		}
	}
	for _, user := range s.Users {
		if !Active(&user, now) {
			continue
		}
		who := AccountName(user.Namespace, user.Name)
		give(who, user.Namespace, user.Spec.Grants)
		if user.Spec.IsAdmin && user.Namespace == directory {
			facts.Insert(Fact{who, "", "ClusterRole/cluster-admin"})
		}
		for _, membership := range user.Spec.Groups {
			for _, group := range s.Groups {
				if group.Namespace == user.Namespace && group.Name == membership.Name && !over(membership.ExpiresAt, now) {
					give(who, user.Namespace, group.Spec.Grants)
				}
			}
		}
	}
	return facts
}

func (s *State) places(grant adminv1.Grant, now time.Time) (places []string) {
	if over(grant.ExpiresAt, now) {
		return nil
	}
	if grant.ClusterWide {
		return []string{""}
	}
	if s.Roles == nil {
		places = slices.Clone(grant.Namespaces)
	}
	glob := regexp.MustCompile("^(" + strings.ReplaceAll(strings.Join(grant.Namespaces, "|"), "*", ".*") + ")$")
	for _, namespace := range s.Namespaces {
		name := namespace.Name
		reachable := name != directory && name != "roster-system" && !strings.HasPrefix(name, "kube-") && (grant.ClusterRole != minting || !s.Operators.Has(name))
		picked := glob.MatchString(name) || selector(grant.NamespaceSelector).Matches(labels.Set(namespace.Labels))
		if namespace.DeletionTimestamp == nil && (slices.Contains(grant.Namespaces, name) || (reachable && picked)) {
			places = append(places, name)
		}
	}
	return places
}

// selector goes by way of Kubernetes' own implementation.
func selector(ours *adminv1.NamespaceSelector) labels.Selector {
	if ours == nil {
		return labels.Nothing()
	}
	stock := &metav1.LabelSelector{}
	for key, value := range ours.MatchLabels {
		metav1.AddLabelToSelector(stock, key, string(value))
	}
	for _, term := range ours.MatchExpressions {
		requirement := metav1.LabelSelectorRequirement{Key: term.Key, Operator: term.Operator}
		for _, value := range term.Values {
			requirement.Values = append(requirement.Values, string(value))
		}
		stock.MatchExpressions = append(stock.MatchExpressions, requirement)
	}
	parsed, err := metav1.LabelSelectorAsSelector(stock)
	if err != nil {
		panic(err) // The world makes only valid selectors.
	}
	return parsed
}

// Agrees asks the API server, by SubjectAccessReview, about everyone who ever existed, in every place
// and for every role, and returns the first answer that differs from the oracle's.
func (w *World) Agrees(ctx context.Context) error {
	state, err := Read(ctx, w.cluster)
	if err != nil {
		return err
	}
	facts := state.Facts(time.Now())
	var group errgroup.Group
	var differs atomic.Bool
	group.SetLimit(8)
	for _, who := range w.subjects() {
		for _, place := range append([]string{"", "roster-system"}, places...) {
			for _, role := range roles {
				want := facts.HasAny(Fact{who, place, role}, Fact{who, "", role}, Fact{who, "", "ClusterRole/cluster-admin"})
				if differs.Load() {
					return group.Wait()
				}
				group.Go(func() error {
					review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
						User:               who,
						ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: place, Verb: "get", Group: apiGroup, Resource: resourceOf(role)},
					}}
					if name, ok := strings.CutPrefix(who, "group:"); ok {
						review.Spec.Groups = []string{name}
					}
					review, err := w.cluster.Kube.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
					if err == nil && review.Status.Allowed != want {
						differs.Store(true)
						return fmt.Errorf("%s has %s in %q: %t, but the oracle says %t", who, role, place, !want, want)
					}
					return err
				})
			}
		}
	}
	return group.Wait()
}
