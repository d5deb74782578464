package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/hack/controlplane"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// The world is small, so that changes collide. Each role allows one made-up resource.
const (
	apiGroup = "model.test"
	// Steady is a namespace, and SteadyRole a ClusterRole, that the world grants but never deletes.
	Steady     = "steady"
	SteadyRole = "a"
	tenant     = "tenant"
	userNames  = 10
	// minting is the ClusterRole that also lets its holder act as a ServiceAccount, such as an operator.
	minting  = "b"
	operator = "operator"
)

var (
	passing  = []string{"app-1", "app-2", "web"}
	places   = append([]string{Steady, tenant, directory, "kube-system"}, passing...)
	roles    = []string{"ClusterRole/a", "ClusterRole/b", "Role/a"}
	homes    = []string{directory, directory, directory, tenant}
	groups   = []string{"red", "green", "blue"}
	outsider = []adminv1.ExternalSubject{{Kind: "User", Name: "oidc:ann"}, {Kind: "Group", Name: "oidc:web"}}
)

func resourceOf(role string) string { return strings.ToLower(strings.ReplaceAll(role, "/", "-")) }

// World makes random changes to Users, Groups, namespaces, roles and sessions.
type World struct {
	asking
	cluster *controlplane.ControlPlane
	rand    *rand.Rand
	// LastExpiry is the latest of the near expiries that it has set.
	LastExpiry time.Time
}

// NewWorld sets up the world's fixed parts.
func NewWorld(ctx context.Context, c *controlplane.ControlPlane, seed uint64) (*World, error) {
	w := &World{cluster: c, rand: rand.New(rand.NewPCG(seed, 0))}
	for _, name := range append([]string{Steady, tenant}, passing...) {
		if err := w.createNamespace(ctx, name); err != nil {
			return nil, err
		}
	}
	steady := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: SteadyRole}, Rules: append(rules("ClusterRole/"+SteadyRole),
		rbacv1.PolicyRule{Verbs: []string{"list"}, APIGroups: []string{""}, Resources: []string{"pods"}})}
	_, err := c.Kube.RbacV1().ClusterRoles().Create(ctx, steady, metav1.CreateOptions{})
	return w, errors.Join(err, w.setUpRequests(ctx))
}

func rules(role string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{apiGroup}, Resources: []string{resourceOf(role)}}}
}

func (w *World) subjects() []string {
	subjects := []string{"oidc:ann", "group:oidc:web"}
	for i := range userNames {
		subjects = append(subjects, AccountName(directory, userName(i)), AccountName(tenant, userName(i)))
	}
	for _, name := range askers {
		subjects = append(subjects, AccountName(directory, name))
	}
	return subjects
}

func userName(i int) string { return fmt.Sprint("user-", i) }

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *World) chance(oneIn int) bool { return w.rand.IntN(oneIn) == 0 }

// Change makes one random change. One that the server turns down for the state it is in is no error.
func (w *World) Change(ctx context.Context) error {
	err := Pick(w.rand, w.writeUser, w.writeUser, w.writeUser, w.writeUser, w.writeUser, w.writeUser, w.deleteUser,
		w.writeGroup, w.writeGroup, w.writeGroup, w.changeNamespace, w.changeNamespace, w.toggleRole, w.toggleOperator, w.startSession)(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) ||
		(apierrors.IsForbidden(err) && strings.Contains(err.Error(), "has not carried out")) {
		return nil
	}
	return err
}

// expiry is mostly none; else past, far off, or within seconds, which is how the clock takes part.
func (w *World) expiry(oneIn int) *metav1.Time {
	if !w.chance(oneIn) {
		return nil
	}
	in := Pick(w.rand, -time.Hour, 24*time.Hour, time.Second, 2*time.Second, 3*time.Second)
	at := time.Now().Add(in).Truncate(time.Second)
	if in < time.Hour && at.After(w.LastExpiry) {
		w.LastExpiry = at
	}
	return &metav1.Time{Time: at}
}

func (w *World) grants() []adminv1.Grant {
	var grants []adminv1.Grant
	for i := range w.rand.IntN(4) {
		grant := adminv1.Grant{Name: fmt.Sprint("g", i), ExpiresAt: w.expiry(4)}
		if kind, name, _ := strings.Cut(Pick(w.rand, roles...), "/"); kind == "Role" {
			grant.Role = name
		} else {
			grant.ClusterRole = name
		}
		switch w.rand.IntN(7) {
		case 0:
			if grant.ClusterWide = grant.Role == ""; !grant.ClusterWide {
				grant.Namespaces = []string{"*"}
			}
		case 1:
			grant.Namespaces = []string{Pick(w.rand, "*", "app-*", "*e*", "kube-*", "roster-*"), Pick(w.rand, places...)}
		case 2:
			grant.NamespaceSelector = &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": Pick[adminv1.LabelValue](w.rand, "x", "y")}}
		case 3:
			grant.NamespaceSelector = &adminv1.NamespaceSelector{MatchExpressions: []adminv1.LabelRequirement{
				{Key: "team", Operator: metav1.LabelSelectorOpExists},
				{Key: "tier", Operator: Pick(w.rand, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []adminv1.LabelValue{"x"}},
			}}
		default:
			grant.Namespaces = []string{Pick(w.rand, places...), Pick(w.rand, Steady, tenant, "nowhere")}
		}
		grants = append(grants, grant)
	}
	return grants
}

func (w *World) someUser() (namespace, name string) {
	return Pick(w.rand, homes...), userName(w.rand.IntN(userNames))
}

func (w *World) writeUser(ctx context.Context) error {
	namespace, name := w.someUser()
	spec := adminv1.UserSpec{IsAdmin: w.chance(12), IsActive: ptr.To(!w.chance(12)), ExpiresAt: w.expiry(10), Grants: w.grants()}
	for _, group := range groups {
		if w.chance(3) {
			spec.Groups = append(spec.Groups, adminv1.Membership{Name: group, ExpiresAt: w.expiry(4)})
		}
	}
	if w.chance(6) {
		spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: name + "-kubeconfig"}
	}
	return w.putUser(ctx, namespace, name, spec)
}

// putUser replaces a User's spec, or creates the User.
func (w *World) putUser(ctx context.Context, namespace, name string, spec adminv1.UserSpec) error {
	users := w.cluster.Roster.AdminV1().Users(namespace)
	_, err := users.Patch(ctx, name, types.JSONPatchType, replace("/spec", spec), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		_, err = users.Create(ctx, &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	}
	return err
}

func (w *World) deleteUser(ctx context.Context) error {
	namespace, name := w.someUser()
	policy := Pick(w.rand, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	return w.cluster.Roster.AdminV1().Users(namespace).Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: &policy})
}

func (w *World) writeGroup(ctx context.Context) error {
	namespace, name := Pick(w.rand, homes...), Pick(w.rand, groups...)
	if w.chance(6) {
		return w.cluster.Roster.AdminV1().Groups(namespace).Delete(ctx, name, metav1.DeleteOptions{})
	}
	spec := adminv1.GroupSpec{Grants: w.grants(), ExternalSubjects: slices.DeleteFunc(slices.Clone(outsider), func(adminv1.ExternalSubject) bool { return !w.chance(3) })}
	return w.putGroup(ctx, namespace, name, spec)
}

// putGroup is putUser for a Group.
func (w *World) putGroup(ctx context.Context, namespace, name string, spec adminv1.GroupSpec) error {
	client := w.cluster.Roster.AdminV1().Groups(namespace)
	_, err := client.Patch(ctx, name, types.JSONPatchType, replace("/spec", spec), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	}
	return err
}

func replace[T any](path string, value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only API types come here.
	}
	return fmt.Appendf(nil, `[{"op":"replace","path":%q,"value":%s}]`, path, encoded)
}

func (w *World) createNamespace(ctx context.Context, name string) error {
	_, err := w.cluster.Kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

func (w *World) changeNamespace(ctx context.Context) error {
	namespaces := w.cluster.Kube.CoreV1().Namespaces()
	switch w.rand.IntN(8) {
	case 0:
		return namespaces.Delete(ctx, Pick(w.rand, passing...), metav1.DeleteOptions{})
	case 1, 2:
		return w.createNamespace(ctx, Pick(w.rand, passing...))
	}
	patch := fmt.Sprintf(`{"metadata":{"labels":{%q:%s}}}`, Pick(w.rand, "team", "tier"), Pick(w.rand, `"x"`, `"y"`, "null"))
	_, err := namespaces.Patch(ctx, Pick(w.rand, places...), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func (w *World) toggleRole(ctx context.Context) (err error) {
	rbac, remove := w.cluster.Kube.RbacV1(), w.chance(4)
	switch namespace := Pick(w.rand, append([]string{"", ""}, places...)...); {
	case namespace == "" && remove:
		err = rbac.ClusterRoles().Delete(ctx, minting, metav1.DeleteOptions{})
	case namespace == "":
		_, err = rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: minting}, Rules: append(rules("ClusterRole/"+minting),
			rbacv1.PolicyRule{Verbs: []string{"create"}, APIGroups: []string{""}, Resources: []string{"serviceaccounts/token"}})}, metav1.CreateOptions{})
	case remove:
		err = rbac.Roles(namespace).Delete(ctx, "a", metav1.DeleteOptions{})
	default:
		_, err = rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Rules: rules("Role/a")}, metav1.CreateOptions{})
	}
	return err
}

func (w *World) toggleOperator(ctx context.Context) error {
	bindings, namespace := w.cluster.Kube.RbacV1().ClusterRoleBindings(), Pick(w.rand, append([]string{Steady, tenant}, passing...)...)
	if w.chance(2) {
		return bindings.Delete(ctx, operator+"-"+namespace, metav1.DeleteOptions{})
	}
	_, err := bindings.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: operator + "-" + namespace, Labels: map[string]string{operator: ""}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: operator}},
	}, metav1.CreateOptions{})
	return err
}

// startSession leaves a session that ends within seconds, for the controller to remove.
func (w *World) startSession(ctx context.Context) error {
	namespace, name := w.someUser()
	end := time.Now().Add(Pick(w.rand, time.Second, 3*time.Second))
	sa, err := w.cluster.Kube.CoreV1().ServiceAccounts(namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		_, err = session.Store{Core: w.cluster.Kube.CoreV1()}.Create(ctx, sa, session.Details{Origin: session.OriginKubeconfig, Expires: end})
	}
	return err
}
