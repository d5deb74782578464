package caches

import (
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// View is the caches as one sync sees them: the admission policy, a Group or a namespace stays as it was
// first read.
type View struct {
	cluster
	// Policy answers from this view.
	Policy access.Policy

	groups     map[cache.ObjectName]*adminv1.Group
	namespaces map[string]*corev1.Namespace

	admissionPolicy  *admissionv1.ValidatingAdmissionPolicy
	admissionBinding *admissionv1.ValidatingAdmissionPolicyBinding
}

// View starts a view.
func (c *Caches) View() *View {
	v := &View{cluster: cluster{c}, groups: map[cache.ObjectName]*adminv1.Group{}, namespaces: map[string]*corev1.Namespace{}}
	v.Policy = c.Policy()
	v.Policy.Cluster = v
	name := cache.ObjectName{Name: admission.Name}
	v.admissionPolicy, v.admissionBinding = Get(c.admissionPolicy, name), Get(c.admissionBinding, name)
	return v
}

// Guard returns why no access may be added now or, if some may, BindingOwner.
func (v *View) Guard() (*metav1.OwnerReference, error) {
	owner := v.c.BindingOwner()
	if owner == nil {
		return nil, errors.New("the User CRD is not installed")
	}
	return owner, admission.Check(v.admissionPolicy, v.admissionBinding, v.Policy.Directory)
}

// Group implements access.Cluster.
func (v *View) Group(namespace, name string) *adminv1.Group {
	return firstRead(v.groups, cache.NewObjectName(namespace, name), func() *adminv1.Group { return v.cluster.Group(namespace, name) })
}

// Namespace implements access.Cluster.
func (v *View) Namespace(name string) *corev1.Namespace {
	return firstRead(v.namespaces, name, func() *corev1.Namespace { return v.cluster.Namespace(name) })
}

func firstRead[K comparable, V any](read map[K]V, key K, get func() V) V {
	value, ok := read[key]
	if !ok {
		value = get()
		read[key] = value
	}
	return value
}
