package caches

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Each cache lags by itself, after an outage by many seconds. Bob leaves a Group, then the Group gains
// cluster-admin: if only the second change has arrived, the caches show access that Bob never had. So
// access is added only once all that it rests on is known to have been true together. That includes the
// admission policy: a grant written just after its deletion was judged by nobody.
//
// The test is the resourceVersion, which one etcd counts up for all kinds: the objects were true
// together if none had changed by the time that the newest was written. A cache that has passed that
// version proves so for nothing; otherwise the server is asked.

var (
	users      = adminv1.SchemeGroupVersion.WithResource("users")
	groups     = adminv1.SchemeGroupVersion.WithResource("groups")
	namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

	admissionPolicies = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	admissionBindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")
)

// listFrom is how many doubts about Users make one list cheaper than a request for each.
const listFrom = 100

// Doubt is a cached object that may have changed before another, which it is used with, was written.
type Doubt struct {
	resource schema.GroupVersionResource
	object   metav1.Object
	before   string
}

// Doubts returns what must be confirmed before a claim is bound in a namespace. user is nil for a
// Group's external subject. Guard must have passed.
func (v *View) Doubts(user *adminv1.User, claim access.Claim, namespace string) []Doubt {
	doubts := make([]Doubt, 0, 5)
	doubts = append(doubts, Doubt{resource: admissionPolicies, object: v.admissionPolicy}, Doubt{resource: admissionBindings, object: v.admissionBinding})
	if user != nil {
		doubts = append(doubts, Doubt{resource: users, object: user})
	}
	if claim.Group != "" {
		doubts = append(doubts, Doubt{resource: groups, object: v.Group(claim.Home, claim.Group)})
	}
	if namespace != "" && !slices.Contains(claim.Grant.Namespaces, namespace) {
		doubts = append(doubts, Doubt{resource: namespaces, object: v.Namespace(namespace)})
	}
	var newest string
	for _, doubt := range doubts {
		newest = later(newest, doubt.object.GetResourceVersion())
	}
	var open []Doubt
	for _, doubt := range doubts {
		if doubt.before = newest; Newer(newest, later(doubt.object.GetResourceVersion(), v.synced[doubt.resource])) && !v.c.Confirmed(doubt) {
			open = append(open, doubt)
		}
	}
	return open
}

func later(a, b string) string {
	if a == "" || Newer(b, a) {
		return b
	}
	return a
}

// confirmations remember up to which resourceVersion a cached object is known not to have changed, so
// that a Group's members are asked about once and not for each namespace.
type confirmations struct {
	client metadata.Interface
	asking *semaphore.Weighted
	upTo   *utilcache.Expiring
}

type versionOf struct {
	uid     types.UID
	version string
}

func (d Doubt) key() versionOf { return versionOf{d.object.GetUID(), d.object.GetResourceVersion()} }

// Confirmed reports whether the server has put the doubt to rest.
func (c *Caches) Confirmed(doubt Doubt) bool {
	upTo, known := c.confirmations.upTo.Get(doubt.key())
	return known && !Newer(doubt.before, upTo.(string))
}

// Confirm asks the server about each doubt. One that stays unconfirmed has an event on its way.
func (c *Caches) Confirm(ctx context.Context, doubts []Doubt) error {
	if len(doubts) == 0 {
		return nil
	}
	if err := c.confirmations.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.confirmations.asking.Release(1)
	var upTo string
	for _, version := range c.synced() {
		upTo = later(upTo, version)
	}
	open, manyIn := map[versionOf]Doubt{}, map[string]map[string]Doubt{}
	for _, doubt := range doubts {
		if upTo = later(upTo, doubt.before); !c.Confirmed(doubt) {
			open[doubt.key()] = doubt
			if doubt.resource == users {
				firstRead(manyIn, doubt.object.GetNamespace(), func() map[string]Doubt { return map[string]Doubt{} })[doubt.object.GetName()] = doubt
			}
		}
	}
	maps.DeleteFunc(manyIn, func(_ string, doubts map[string]Doubt) bool { return len(doubts) < listFrom })
	compare := func(doubt Doubt, live *metav1.PartialObjectMetadata) {
		if !SpecChanged[metav1.Object](doubt.object, live) && (doubt.resource != namespaces || maps.Equal(doubt.object.GetLabels(), live.Labels)) {
			c.confirmations.upTo.Set(doubt.key(), upTo, time.Minute)
		}
	}

	var group errgroup.Group
	group.SetLimit(16)
	for namespace, doubts := range manyIn {
		group.Go(func() error {
			return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return c.confirmations.client.Resource(users).Namespace(namespace).List(ctx, options)
			}).EachListItem(ctx, metav1.ListOptions{Limit: 2000}, func(item runtime.Object) error {
				live, ok := item.(*metav1.PartialObjectMetadata)
				if !ok {
					return errors.New("the list is not of metadata")
				}
				if doubt, doubted := doubts[live.Name]; doubted {
					compare(doubt, live)
				}
				return nil
			})
		})
	}
	for _, doubt := range open {
		if doubt.resource == users && manyIn[doubt.object.GetNamespace()] != nil {
			continue
		}
		group.Go(func() error {
			live, err := c.confirmations.client.Resource(doubt.resource).Namespace(doubt.object.GetNamespace()).Get(ctx, doubt.object.GetName(), metav1.GetOptions{})
			if err == nil {
				compare(doubt, live)
			} else if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("confirming a grant: %w", err)
	}
	return nil
}
