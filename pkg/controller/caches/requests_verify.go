package caches

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/request"
)

var (
	accessRequests  = adminv1.SchemeGroupVersion.WithResource("accessrequests")
	accessDecisions = adminv1.SchemeGroupVersion.WithResource("accessdecisions")
	serviceAccounts = corev1.SchemeGroupVersion.WithResource("serviceaccounts")
)

// PolicyVersion tells this version of the admission policy and its binding from any other, and says when the later
// of the two was created. Both are zero if either is missing.
func (v *View) PolicyVersion() (string, time.Time) {
	policy, binding := v.admissionPolicy, v.admissionBinding
	if policy == nil || binding == nil {
		return "", time.Time{}
	}
	created := slices.MaxFunc([]time.Time{policy.CreationTimestamp.Time, binding.CreationTimestamp.Time}, time.Time.Compare)
	return fmt.Sprint(policy.UID, "/", policy.Generation, "/", binding.UID, "/", binding.Generation), created
}

// VerifyRequest returns an error unless the server has all that a request is judged by just as this view has it.
// What is missing must be missing there too. user and sa, which may be nil, are the holder's.
func (v *View) VerifyRequest(ctx context.Context, r access.Request, user *adminv1.User, sa *corev1.ServiceAccount) error {
	reads, ctx := errgroup.WithContext(ctx)
	same := func(resource schema.GroupVersionResource, namespace, name string, cached metav1.Object) {
		reads.Go(func() error {
			live, err := v.c.verifier.client.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
			switch missing := apierrors.IsNotFound(err); {
			case err != nil && !missing:
				return fmt.Errorf("verifying a request: %w", err)
			case missing != (cached == nil), !missing && SpecChanged[metav1.Object](cached, live):
				return queue.ErrRetry
			}
			return nil
		})
	}
	same(admissionPolicies, "", admission.Name, orNil(v.admissionPolicy))
	same(admissionBindings, "", admission.Name, orNil(v.admissionBinding))
	same(users, r.Namespace, r.Spec.User, orNil(user))
	same(serviceAccounts, r.Namespace, r.Spec.User, orNil(sa))
	group := v.Group(r.Namespace, r.Spec.Group)
	same(groups, r.Namespace, r.Spec.Group, orNil(group))
	if rules := v.Policy.Requestable(group); rules != nil && user != nil {
		for _, membership := range user.Spec.Groups {
			if slices.Contains(rules.From, membership.Name) {
				same(groups, r.Namespace, membership.Name, orNil(v.Group(r.Namespace, membership.Name)))
			}
		}
	}
	return reads.Wait()
}

func orNil[T object](cached T) metav1.Object {
	var none T
	if cached == none {
		return nil
	}
	return cached
}

// addRequestInputs adds the further Groups that a claim rests on: the one that a right is about, and the one
// through which a holder may ask.
func (v *View) addRequestInputs(shared map[input]bool, holder Holder) {
	claim := holder.Claim
	if claim.About != "" {
		shared[inputOf(groups, v.Group(claim.Home, claim.About))] = true
	}
	if claim.Request != nil {
		shared[inputOf(groups, v.Group(claim.Home, claim.Request.Through))] = true
	}
}

// recordsAfter is a key for what the verifier has noted: a resourceVersion of requests or decisions from after an
// input was written.
type recordsAfter struct {
	records schema.GroupVersionResource
	input   input
}

// unended leaves out, with an error, the holders whose request may have ended before one of the shared inputs was
// written. Alice's request is ended, then its Group gains cluster-admin: the second change must not arrive first.
func (v *View) unended(ctx context.Context, shared map[input]bool, holders []Holder) ([]Holder, error) {
	var uids []types.UID
	for _, holder := range holders {
		if holder.Claim.Request != nil {
			uids = append(uids, holder.Claim.Request.UID)
		}
	}
	if len(uids) == 0 {
		return holders, nil
	}
	live, decisions, err := v.c.verifier.listRecords(ctx, shared, uids)
	unseen := func(uid types.UID) bool {
		return live != nil && !slices.ContainsFunc(live.Items, func(r metav1.PartialObjectMetadata) bool { return r.UID == uid }) ||
			decisions != nil && slices.ContainsFunc(decisions.Items, func(d metav1.PartialObjectMetadata) bool {
				cached := Get(v.c.Decisions, cache.NewObjectName(d.Namespace, d.Name))
				return d.Labels[adminv1.LabelRequest] == string(uid) && (cached == nil || cached.UID != d.UID)
			})
	}
	// The caches may have moved on since the claims were worked out. Time is the caller's concern.
	active := func(uid types.UID) bool {
		r := v.c.Request(uid)
		return r.AccessRequest != nil && r.State(time.Time{}).Phase == adminv1.RequestActive && v.c.Ending(uid) == ""
	}
	sure := slices.DeleteFunc(slices.Clone(holders), func(holder Holder) bool {
		asked := holder.Claim.Request
		return asked != nil && (err != nil || unseen(asked.UID) || !active(asked.UID))
	})
	if len(sure) < len(holders) && err == nil {
		err = queue.ErrRetry
	}
	return sure, err
}

// listRecords returns the open requests, and the decisions on some requests. Either is nil, and costs no call, if
// its cache has seen a version from after all of the inputs were written.
func (v *verifier) listRecords(ctx context.Context, shared map[input]bool, uids []types.UID) (requests, decisions *metav1.PartialObjectMetadataList, _ error) {
	var lists errgroup.Group
	list := func(records schema.GroupVersionResource, store cache.Store, selector string, into **metav1.PartialObjectMetadataList) {
		seen, current := store.LastStoreSyncResourceVersion(), true
		for i := range shared {
			noted, ok := v.noted.Get(recordsAfter{records, i})
			current = current && ok && reached(seen, noted.(string))
		}
		if current {
			return
		}
		lists.Go(func() (err error) {
			if *into, err = v.client.Resource(records).Namespace(v.caches.Directory).List(ctx, metav1.ListOptions{LabelSelector: selector}); err != nil {
				return fmt.Errorf("verifying a request: %w", err)
			}
			for i := range shared {
				if _, ok := v.noted.Get(recordsAfter{records, i}); !ok {
					v.noted.Set(recordsAfter{records, i}, (*into).ResourceVersion, 24*time.Hour)
				}
			}
			return nil
		})
	}
	list(accessRequests, v.caches.Requests.GetStore(), "!"+adminv1.LabelEnded, &requests)
	list(accessDecisions, v.caches.Decisions.GetStore(), request.DecisionsOn(uids...), &decisions)
	err := lists.Wait()
	return requests, decisions, err
}

// Anticipate does, while a request waits, the lists that Verify would otherwise need once it is approved. The
// approval then takes the caches past the versions that are noted here. Guard must have passed.
func (v *View) Anticipate(ctx context.Context, r access.Request, through string) error {
	shared := map[input]bool{
		inputOf(admissionPolicies, v.admissionPolicy): true, inputOf(admissionBindings, v.admissionBinding): true,
		inputOf(groups, v.Group(r.Namespace, r.Spec.Group)): true, inputOf(groups, v.Group(r.Namespace, through)): true,
	}
	for i := range shared {
		if _, ok := v.c.verifier.noted.Get(recordsAfter{accessDecisions, i}); !ok {
			_, _, err := v.c.verifier.listRecords(ctx, shared, []types.UID{r.UID})
			if err == nil {
				_, err = v.c.verifier.usersVersionAfter(ctx, shared)
			}
			return err
		}
	}
	return nil
}
