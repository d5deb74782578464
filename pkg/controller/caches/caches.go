// Package caches is the controller's view of the cluster: its informers, trimmed to what the loops
// read and indexed for their reverse lookups.
package caches

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	rbacinformers "k8s.io/client-go/informers/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	admininformers "github.com/kuberoster/roster/pkg/generated/informers/externalversions/admin/v1"
	"github.com/kuberoster/roster/pkg/review/history"
)

// CRDs is the resource of CustomResourceDefinitions.
var CRDs = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Clients are the controller's API clients.
type Clients struct {
	Kube     kubernetes.Interface
	Roster   versioned.Interface
	Metadata metadata.Interface
}

// Probe makes the smallest request that shows the server, the permissions and the User CRD to work.
func (c Clients) Probe(ctx context.Context) error {
	_, err := c.Metadata.Resource(users).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// Caches holds every informer. Cached objects are trimmed (see trim.go), so only bindings and the
// ledger's pages may be written back whole.
type Caches struct {
	Directory string

	Users               cache.TypedSharedIndexInformer[*adminv1.User]
	Groups              cache.TypedSharedIndexInformer[*adminv1.Group]
	ServiceAccounts     cache.TypedSharedIndexInformer[*corev1.ServiceAccount]
	Namespaces          cache.TypedSharedIndexInformer[*corev1.Namespace]
	Roles               cache.TypedSharedIndexInformer[*rbacv1.Role]
	ClusterRoles        cache.TypedSharedIndexInformer[*rbacv1.ClusterRole]
	RoleBindings        cache.TypedSharedIndexInformer[*rbacv1.RoleBinding]
	ClusterRoleBindings cache.TypedSharedIndexInformer[*rbacv1.ClusterRoleBinding]
	// Requests and Decisions hold only the directory's.
	Requests  cache.TypedSharedIndexInformer[*adminv1.AccessRequest]
	Decisions cache.TypedSharedIndexInformer[*adminv1.AccessDecision]
	// MemberClusters holds only those of roster-system.
	MemberClusters cache.TypedSharedIndexInformer[*adminv1.MemberCluster]
	// Secrets and LedgerPages hold only Roster's own.
	Secrets     cache.TypedSharedIndexInformer[*corev1.Secret]
	LedgerPages cache.TypedSharedIndexInformer[*corev1.ConfigMap]
	// HistoryPages has none of their data.
	HistoryPages cache.TypedSharedIndexInformer[*metav1.PartialObjectMetadata]

	admissionPolicy  cache.TypedSharedIndexInformer[*admissionv1.ValidatingAdmissionPolicy]
	admissionBinding cache.TypedSharedIndexInformer[*admissionv1.ValidatingAdmissionPolicyBinding]
	userCRD          cache.TypedSharedIndexInformer[*metav1.PartialObjectMetadata]

	verifier *verifier
	// ending is what SetEnding has noted.
	ending sync.Map
	// limitsMu keeps an older limits from replacing a newer.
	limitsMu sync.Mutex
	limits   atomic.Pointer[patternLimits]

	all     []cache.SharedIndexInformer
	pending []cache.DoneChecker
	err     error
	// refused ends when the server forbids a cache's first list, which no wait would mend.
	refused context.Context
	refuse  context.CancelCauseFunc
}

// LedgerKind is the value of adminv1.LabelKind on the ledger's ConfigMaps.
const LedgerKind = "ledger"

// New makes the informers and starts none. There is no periodic resync: nothing depends on one.
func New(clients Clients, directory string) *Caches {
	c, kube := &Caches{Directory: directory}, clients.Kube
	c.verifier = newVerifier(clients.Metadata, c)
	c.refused, c.refuse = context.WithCancelCause(context.Background())
	const anywhere = metav1.NamespaceAll
	everything := selecting("", "")
	named := func(name string) func(*metav1.ListOptions) { return selecting("", "metadata.name="+name) }

	c.Users = add(c, admininformers.NewTypedFilteredUserInformer(clients.Roster, anywhere, 0, admininformers.UserIndexers{index: c.userKeys}, everything), trimUser)
	c.Groups = add(c, admininformers.NewTypedFilteredGroupInformer(clients.Roster, anywhere, 0, admininformers.GroupIndexers{index: c.groupKeys}, everything), trimGroup)
	c.ServiceAccounts = add(c, coreinformers.NewTypedFilteredServiceAccountInformer(kube, anywhere, 0, nil, everything), trimServiceAccount)
	c.Namespaces = add(c, coreinformers.NewTypedFilteredNamespaceInformer(kube, 0, nil, everything), trimNamespace)
	c.Roles = add(c, rbacinformers.NewTypedFilteredRoleInformer(kube, anywhere, 0, rbacinformers.RoleIndexers{index: roleKeys}, everything), c.trimRole)
	c.ClusterRoles = add(c, rbacinformers.NewTypedFilteredClusterRoleInformer(kube, 0, nil, everything), trimClusterRole)
	c.RoleBindings = add(c, rbacinformers.NewTypedFilteredRoleBindingInformer(kube, anywhere, 0, rbacinformers.RoleBindingIndexers{index: bindingKeys}, everything), TrimBinding)
	c.ClusterRoleBindings = add(c, rbacinformers.NewTypedFilteredClusterRoleBindingInformer(kube, 0, rbacinformers.ClusterRoleBindingIndexers{index: clusterBindingKeys}, everything),
		func(binding *rbacv1.ClusterRoleBinding) { TrimBinding((*rbacv1.RoleBinding)(binding)) })
	c.Secrets = add(c, coreinformers.NewTypedFilteredSecretInformer(kube, anywhere, 0, coreinformers.SecretIndexers{index: secretKeys}, selecting(adminv1.LabelKind, "")), trimSecret)
	c.LedgerPages = add(c, coreinformers.NewTypedFilteredConfigMapInformer(kube, adminv1.SystemNamespace, 0, nil, selecting(adminv1.LabelKind+"="+LedgerKind, "")), nil)
	pages := metadatainformer.NewFilteredMetadataInformer(clients.Metadata, corev1.SchemeGroupVersion.WithResource("configmaps"), adminv1.SystemNamespace, 0, nil, selecting(history.Selector, ""))
	c.HistoryPages = add(c, cache.NewTypedSharedIndexInformer[*metav1.PartialObjectMetadata](pages.Informer()), nil)
	c.addRequests(clients)
	c.MemberClusters = add(c, admininformers.NewTypedFilteredMemberClusterInformer(clients.Roster, adminv1.SystemNamespace, 0, nil, everything), nil)
	c.admissionPolicy = add(c, admissioninformers.NewTypedFilteredValidatingAdmissionPolicyInformer(kube, 0, nil, named(admission.Name)), nil)
	c.admissionBinding = add(c, admissioninformers.NewTypedFilteredValidatingAdmissionPolicyBindingInformer(kube, 0, nil, named(admission.Name)), nil)
	crd := metadatainformer.NewFilteredMetadataInformer(clients.Metadata, CRDs, anywhere, 0, nil, named(adminv1.UserCRD))
	c.userCRD = add(c, cache.NewTypedSharedIndexInformer[*metav1.PartialObjectMetadata](crd.Informer()), nil)
	return c
}

func selecting(labels, fields string) func(*metav1.ListOptions) {
	return func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = labels, fields
		// "0" lets a lagging API server answer. A new leader would then undo its predecessor's work.
		if options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
	}
}

type object interface {
	cache.Object
	metav1.Object
}

func add[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], trim func(T)) cache.TypedSharedIndexInformer[T] {
	c.all = append(c.all, informer)
	c.pending = append(c.pending, informer.HasSyncedChecker())
	c.err = errors.Join(c.err, informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) && !informer.HasSynced() {
			c.refuse(err)
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}))
	c.err = errors.Join(c.err, informer.SetTransform(func(item any) (any, error) {
		if typed, ok := item.(T); ok {
			if trim != nil {
				trim(typed)
			} else {
				typed.SetManagedFields(nil)
			}
		}
		return item, nil
	}))
	return informer
}

// Start runs the informers until ctx ends. Nothing waits for them to stop: one that cannot start its watch sleeps
// for up to a minute, whatever ctx says.
func (c *Caches) Start(ctx context.Context) {
	for _, informer := range c.all {
		go func() {
			if informer == c.Users {
				c.verifier.beforeListingUsers(ctx)
			}
			informer.RunWithContext(ctx)
		}()
	}
}

// Watches returns how many watches the informers keep open.
func (c *Caches) Watches() int { return len(c.all) }

// WaitForSync returns once every cache is full and every handler so far has seen what was in it.
func (c *Caches) WaitForSync(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.refused, func() { cancel(context.Cause(c.refused)) })()
	if c.err == nil && !cache.WaitFor(ctx, "", c.pending...) {
		return context.Cause(ctx)
	}
	return c.err
}

// Get returns a cached object, or nil.
func Get[T object](informer cache.TypedSharedIndexInformer[T], name cache.ObjectName) T {
	item, _, _ := informer.GetStore().GetByKey(name.String()) // An in-memory store returns no error.
	typed, _ := item.(T)
	return typed
}

// List returns all objects of a cache.
func List[T object](informer cache.TypedSharedIndexInformer[T]) []T {
	items := informer.GetStore().List()
	typed := make([]T, len(items))
	for i, item := range items {
		typed[i] = item.(T)
	}
	return typed
}
