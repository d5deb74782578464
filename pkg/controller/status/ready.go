package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// Ready means that what is wanted is in force, and that what is not wanted is gone.

// underWay is Ready while another loop is about to settle the matter and report back. It is never
// written: that would double the writes, and flap Ready for every new namespace.
var underWay = metav1.Condition{}

var isReady = metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionTrue, Reason: adminv1.ReasonReady}

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// waits reports whether another loop has yet to finish something.
func waits(condition metav1.Condition) bool {
	return condition == underWay ||
		slices.Contains([]string{adminv1.ReasonPending, adminv1.ReasonRevocationPending, adminv1.ReasonFailed, adminv1.ReasonPolicyMissing}, condition.Reason)
}

func (c *Controller) userReadiness(user *adminv1.User, resolution access.Resolution, now time.Time) (_ metav1.Condition, hasAccount bool) {
	name := cache.MetaObjectToName(user)
	sa, held := c.Ledger.Account(name)
	state, gaps := account.StateOf(user, sa, now), c.Bindings.Survey(now).GapsOf(name)
	hasAccount = sa != nil && account.BelongsTo(sa, user)

	left, inherited := c.stillBound(gaps), state == account.NoAccount
	if account.Unwanted(user, sa, now) != "" {
		left, inherited = leftover{"the ServiceAccount is not deleted yet", c.Accounts.Failure(name)}, false
	} else if state == account.Active && c.Secrets.StillIssued(user) {
		left = leftover{"the sessions of the former kubeconfigSecret have not ended yet", c.Secrets.Queue.Failure(name)}
	}
	// What is bound to a name with no account was a predecessor's, and gives this User nothing.
	revocation, pending := c.revocation(user.UID, left, now)
	if pending && !inherited {
		return revocation, hasAccount
	}

	recorded, ledgerErr := c.Ledger.Recorded(name)
	switch failure := c.Accounts.Failure(name); {
	case state == account.Expired:
		return notReady(string(state), "spec.expiresAt has passed"), false
	case state == account.Inactive:
		return notReady(string(state), "the User is suspended or being deleted"), false
	case failure != nil:
		return notReady(adminv1.ReasonFailed, failure.Error()), hasAccount
	case state == account.Conflict && account.Reserved(user.Name):
		return notReady(string(state), "the ServiceAccount named default belongs to Kubernetes; give the User another name"), false
	case state == account.Conflict:
		return notReady(string(state), "a ServiceAccount of this name exists and Roster did not make it; delete it or give the User another name"), false
	case sa != nil && sa.DeletionTimestamp != nil:
		return notReady(adminv1.ReasonPending, "a finalizer holds the previous ServiceAccount"), false
	case hasAccount && ledgerErr != nil:
		return notReady(adminv1.ReasonFailed, ledgerErr.Error()), true
	case held && (len(resolution.Entitlements) > 0 || !hasAccount), revocation != underWay:
		return notReady(adminv1.ReasonPending, fmt.Sprintf(
			"the name was in use a moment ago; access follows once the old bindings are gone and the API server has forgotten the old tokens (%s)", c.Ledger.Hold)), hasAccount
	case !hasAccount && meta.IsStatusConditionTrue(user.Status.Conditions, adminv1.ConditionReady):
		return notReady(adminv1.ReasonPending, "the ServiceAccount is being replaced"), false
	case !hasAccount, !recorded, len(resolution.Entitlements) > 0 && !c.Ledger.Bindable(user):
		return underWay, hasAccount
	}
	return c.additions(gaps), true
}

// groupReadiness looks at every member, since nothing remembers what the Group used to give.
func (c *Controller) groupReadiness(group *adminv1.Group, resolution access.Resolution, now time.Time) metav1.Condition {
	var gaps bindings.Gaps
	survey := c.Bindings.Survey(now)
	was := meta.FindStatusCondition(group.Status.Conditions, adminv1.ConditionReady)
	settled := was != nil && was.Status == metav1.ConditionTrue && was.ObservedGeneration == group.Generation
	if len(group.Spec.ExternalSubjects) > 0 || (group.Generation > 1 && !settled) {
		gaps = survey.ExternalGaps(group)
	}
	gives := map[access.Target]bool{}
	for _, entitlement := range resolution.Entitlements {
		gives[entitlement.Target] = true
	}
	unwanted, lacking := sets.New(gaps.Unwanted...), sets.New(gaps.Lacking...)
	for _, member := range c.Caches.Members(group) {
		theirs := survey.GapsOf(cache.MetaObjectToName(member))
		unwanted.Insert(theirs.Unwanted...)
		lacking.Insert(slices.DeleteFunc(theirs.Lacking, func(target access.Target) bool { return !gives[target] })...)
	}
	gaps = bindings.Gaps{Unwanted: unwanted.UnsortedList(), Lacking: lacking.UnsortedList()}
	if condition, pending := c.revocation(group.UID, c.stillBound(gaps), now); pending {
		return condition
	}
	return c.additions(gaps)
}

// leftover is access that should be gone, and why its removal failed, if it has.
type leftover struct {
	what    string
	failure error
}

func (c *Controller) stillBound(gaps bindings.Gaps) leftover {
	if len(gaps.Unwanted) == 0 {
		return leftover{}
	}
	target, failure := c.firstFailing(gaps.Unwanted)
	return leftover{target.String() + " is still bound", failure}
}

// firstFailing picks the same target each time, so that the message stays as it is.
func (c *Controller) firstFailing(targets []access.Target) (access.Target, error) {
	slices.SortFunc(targets, func(a, b access.Target) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Role, b.Role), strings.Compare(a.Kind, b.Kind))
	})
	for _, target := range targets {
		if err := c.Bindings.Queue.Failure(target); err != nil {
			return target, err
		}
	}
	return targets[0], nil
}

// revocation returns Ready while something is left over. A removal that hangs has no failure to show,
// so it is reported after a while.
func (c *Controller) revocation(uid types.UID, left leftover, now time.Time) (_ metav1.Condition, pending bool) {
	if left.what == "" {
		c.leftSince.Delete(uid)
		return underWay, false
	}
	since, known := c.leftSince.Get(uid)
	if !known {
		since = now
	}
	c.leftSince.Set(uid, since, time.Minute)
	switch {
	case left.failure != nil:
		return notReady(adminv1.ReasonRevocationPending, left.what+": "+left.failure.Error()), true
	case now.Sub(since.(time.Time)) >= longestRemoval:
		return notReady(adminv1.ReasonRevocationPending, left.what+": the API server has not answered yet"), true
	}
	return underWay, true
}

func (c *Controller) additions(gaps bindings.Gaps) metav1.Condition {
	if len(gaps.Lacking) == 0 {
		return isReady
	}
	if _, err := c.firstFailing(gaps.Lacking); err != nil {
		return notReady(adminv1.ReasonFailed, err.Error())
	}
	if _, err := c.Caches.View().Guard(); err != nil {
		return notReady(adminv1.ReasonPolicyMissing, err.Error()+"; no access is added until make install is run again")
	}
	return underWay
}
