package caches

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// Each cache lags by itself, after an outage by many seconds. Bob leaves a Group, then the Group gains
// cluster-admin: if only the second change has arrived, the caches show access that Bob never had. So
// before access is added, the server is asked whether all that it rests on is unchanged. That includes
// the admission policy: a grant written just after its deletion was judged by nobody.

var (
	users             = adminv1.SchemeGroupVersion.WithResource("users")
	groups            = adminv1.SchemeGroupVersion.WithResource("groups")
	namespaces        = corev1.SchemeGroupVersion.WithResource("namespaces")
	roles             = rbacv1.SchemeGroupVersion.WithResource("roles")
	clusterRoles      = rbacv1.SchemeGroupVersion.WithResource("clusterroles")
	admissionPolicies = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	admissionBindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")
)

// listFrom is how many Users make one list cheaper than a request for each.
const listFrom = 100

// Holder is a subject and why it should be bound. User is nil for a Group's external subject.
type Holder struct {
	Subject rbacv1.Subject
	User    *adminv1.User
	Claim   access.Claim
}

// input is one version of a cached object.
type input struct {
	resource schema.GroupVersionResource
	name     cache.ObjectName
	uid      types.UID
	version  string
}

func inputOf(resource schema.GroupVersionResource, object metav1.Object) input {
	// The generation counts changes to spec, and a deletion. A namespace has none that counts its labels.
	version := strconv.FormatInt(object.GetGeneration(), 10)
	if resource == namespaces {
		version = object.GetResourceVersion()
	}
	return input{resource, cache.MetaObjectToName(object), object.GetUID(), version}
}

func inputsOf[T object](resource schema.GroupVersionResource, objects []T) (inputs []input) {
	for _, object := range objects {
		inputs = append(inputs, inputOf(resource, object))
	}
	return inputs
}

// HasAccountOnServer reports whether a User has a ServiceAccount now, whatever the cache shows.
func (c *Caches) HasAccountOnServer(ctx context.Context, user *adminv1.User) (bool, error) {
	live, err := c.verifier.client.Resource(serviceAccounts).Namespace(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && account.BelongsTo(&corev1.ServiceAccount{ObjectMeta: live.ObjectMeta}, user), err
}

// Verify returns those holders whose claims to a target, which may be zero, rest on nothing stale. If that
// is not all of them, there is also an error. Guard must have passed.
func (v *View) Verify(ctx context.Context, target access.Target, holders []Holder) ([]Holder, error) {
	namespace := target.Namespace
	shared := map[input]bool{inputOf(admissionPolicies, v.admissionPolicy): true, inputOf(admissionBindings, v.admissionBinding): true}
	var people []*adminv1.User
	byPattern := false
	for _, holder := range holders {
		if holder.Claim.Group != "" {
			shared[inputOf(groups, v.Group(holder.Claim.Home, holder.Claim.Group))] = true
		}
		v.addRequestInputs(shared, holder)
		byPattern = byPattern || (namespace != "" && !slices.Contains(holder.Claim.Grant.Namespaces, namespace))
		if holder.User != nil {
			people = append(people, holder.User)
		}
	}
	if byPattern {
		shared[inputOf(namespaces, v.Namespace(namespace))] = true
	}

	// A grant that was dropped before its namespace or role appeared gave nothing either. Those two only
	// have to exist, so they are not read again, but the Users must be no older than they are.
	written := maps.Clone(shared)
	if namespace != "" {
		written[inputOf(namespaces, v.Namespace(namespace))] = true
	}
	if target.Role != "" {
		role, rules := v.c.role(target)
		// The administrators are worked out a moment after a role has reached the cache.
		if role == (input{}) || (byPattern && !v.Policy.Administrators.Knows(target, rules)) {
			return nil, queue.ErrRetry
		}
		written[role] = true
	}

	stale, err := v.c.verifier.stale(ctx, shared, written, people)
	if err != nil {
		return nil, fmt.Errorf("verifying a grant: %w", err)
	}
	if holders, err = v.unended(ctx, written, holders); len(stale) == 0 {
		return holders, err
	}
	// Whatever is stale has an event on its way.
	if slices.ContainsFunc(stale, func(i input) bool { return i.resource != users }) {
		return nil, queue.ErrRetry
	}
	return slices.DeleteFunc(slices.Clone(holders), func(holder Holder) bool {
		return slices.ContainsFunc(stale, func(i input) bool { return holder.User != nil && i.uid == holder.User.UID })
	}), queue.ErrRetry
}

// role returns zero if a target's role is gone.
func (c *Caches) role(target access.Target) (input, []rbacv1.PolicyRule) {
	name := cache.NewObjectName(target.Definition().Namespace, target.Role)
	if role := Get(c.Roles, name); role != nil {
		return inputOf(roles, role), role.Rules
	}
	if role := Get(c.ClusterRoles, name); role != nil {
		return inputOf(clusterRoles, role), role.Rules
	}
	return input{}, nil
}

// verifier reads the few shared inputs every time, and spares most reads of the many Users. For each
// shared input it notes, once, the Users' resourceVersion of the moment. If the cache of Users has seen
// that version, then no User in it is older than the input, and no request is needed.
type verifier struct {
	client metadata.Interface
	caches *Caches
	noted  *utilcache.Expiring
	// older were written before the Users were first listed, and so need no note.
	older sets.Set[input]
	// noting lets syncs that start together share one version.
	noting *semaphore.Weighted
	// reads counts the Users that have needed a read since a version was last noted.
	reads atomic.Int64

	// listing guards listed: the generation of every User when their resourceVersion was listedAt.
	listing  *semaphore.Weighted
	listed   map[types.UID]int64
	listedAt string
}

func newVerifier(client metadata.Interface, c *Caches) *verifier {
	return &verifier{client: client, caches: c, noted: utilcache.NewExpiring(), noting: semaphore.NewWeighted(1), listing: semaphore.NewWeighted(1)}
}

// beforeListingUsers waits for the few shared inputs. The Users are then newer than all of those, and a start-up
// reads none of them twice.
func (v *verifier) beforeListingUsers(ctx context.Context) {
	c := v.caches
	if cache.WaitFor(ctx, "", c.admissionPolicy.HasSyncedChecker(), c.admissionBinding.HasSyncedChecker(),
		c.Namespaces.HasSyncedChecker(), c.Groups.HasSyncedChecker(), c.ClusterRoles.HasSyncedChecker()) {
		v.older = sets.New(v.cachedInputs()...)
	}
}

func (v *verifier) cachedInputs() []input {
	c := v.caches
	return slices.Concat(inputsOf(admissionPolicies, List(c.admissionPolicy)), inputsOf(admissionBindings, List(c.admissionBinding)),
		inputsOf(namespaces, List(c.Namespaces)), inputsOf(groups, List(c.Groups)), inputsOf(clusterRoles, List(c.ClusterRoles)))
}

// stale returns those of shared that the server no longer has as they are, and the people who changed before
// one of written was.
func (v *verifier) stale(ctx context.Context, shared, written map[input]bool, people []*adminv1.User) ([]input, error) {
	unverified, err := v.unverified(ctx, written, people)
	if err != nil {
		return nil, err
	}
	unverified = slices.AppendSeq(unverified, maps.Keys(shared))
	var group errgroup.Group
	group.SetLimit(16)
	for i, cached := range unverified {
		group.Go(func() error {
			live, err := v.client.Resource(cached.resource).Namespace(cached.name.Namespace).Get(ctx, cached.name.Name, metav1.GetOptions{})
			if err == nil && inputOf(cached.resource, live) == cached {
				unverified[i] = input{}
			} else if !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(unverified, func(i input) bool { return i == input{} }), err
}

// unverified returns the Users that may have changed before one of the shared inputs was written.
func (v *verifier) unverified(ctx context.Context, shared map[input]bool, people []*adminv1.User) ([]input, error) {
	if len(people) == 0 {
		return nil, nil
	}
	// To note a version takes a list, which the server may hold back for 100 ms. A few Users are sooner read.
	if !v.allNoted(shared) && v.reads.Add(int64(len(people))) < listFrom {
		return inputsOf(users, people), nil
	}
	needed, err := v.usersVersionAfter(ctx, shared)
	if err != nil {
		return nil, err
	}
	// Read before the objects, so that it promises no more than they show.
	if reached(v.caches.Users.GetStore().LastStoreSyncResourceVersion(), needed) {
		people = slices.DeleteFunc(people, func(user *adminv1.User) bool {
			return !SpecChanged(user, Get(v.caches.Users, cache.MetaObjectToName(user)))
		})
	} else if v.reads.Add(int64(len(people))) >= listFrom {
		listed, err := v.list(ctx, needed)
		if err != nil {
			return nil, err
		}
		people = slices.DeleteFunc(people, func(user *adminv1.User) bool { return listed[user.UID] == user.Generation })
	}
	return inputsOf(users, people), nil
}

func (v *verifier) allNoted(shared map[input]bool) bool {
	for i := range shared {
		if _, noted := v.noted.Get(i); !noted && !v.older.Has(i) {
			return false
		}
	}
	return true
}

// usersVersionAfter returns a resourceVersion of Users from after all of the inputs were written.
func (v *verifier) usersVersionAfter(ctx context.Context, shared map[input]bool) (version string, err error) {
	if err := v.noting.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer v.noting.Release(1)
	var fresh []input
	for i := range shared {
		if v.older.Has(i) {
			continue
		}
		if noted, ok := v.noted.Get(i); !ok {
			fresh = append(fresh, i)
		} else if !reached(version, noted.(string)) {
			version = noted.(string)
		}
	}
	if len(fresh) == 0 {
		return cmp.Or(version, v.caches.Users.GetStore().LastStoreSyncResourceVersion()), nil
	}
	// The one request also serves all that is cached so far. A later version for each would cost a read of the Users each.
	fresh = append(fresh, v.cachedInputs()...)
	list, err := v.client.Resource(users).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", err
	}
	for _, i := range fresh {
		if _, ok := v.noted.Get(i); !ok {
			v.noted.Set(i, list.ResourceVersion, 24*time.Hour)
		}
	}
	v.reads.Store(0)
	return list.ResourceVersion, nil
}

// list returns every User's generation, as of the version or later. One list serves all of a Group's namespaces.
func (v *verifier) list(ctx context.Context, version string) (map[types.UID]int64, error) {
	if err := v.listing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer v.listing.Release(1)
	if !reached(v.listedAt, version) {
		list, err := v.client.Resource(users).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		v.listed, v.listedAt = make(map[types.UID]int64, len(list.Items)), list.ResourceVersion
		for i := range list.Items {
			v.listed[list.Items[i].UID] = list.Items[i].Generation
		}
	}
	return v.listed, nil
}

func reached(have, want string) bool { return (have == want && want != "") || Newer(have, want) }
