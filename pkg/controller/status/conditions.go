package status

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// These keep status small.
const (
	problemsShown  = 8
	longestMessage = 4096
)

func grantsResolved(resolution access.Resolution) metav1.Condition {
	if len(resolution.Problems) == 0 {
		return metav1.Condition{Type: adminv1.ConditionGrantsResolved, Status: metav1.ConditionTrue, Reason: adminv1.ReasonResolved}
	}
	message := strings.Join(resolution.Messages(problemsShown), "; ")
	return metav1.Condition{Type: adminv1.ConditionGrantsResolved, Status: metav1.ConditionFalse, Reason: resolution.Problems[0].Reason, Message: message}
}

// stamp fills in each condition's generation and the time when its status last changed.
func stamp(conditions, previous []metav1.Condition, generation int64, now time.Time) []metav1.Condition {
	for i := range conditions {
		condition := &conditions[i]
		condition.ObservedGeneration, condition.LastTransitionTime = generation, metav1.NewTime(now)
		// Text that JSON would alter on the way would never compare equal, and be written for ever.
		condition.Message = strings.ToValidUTF8(condition.Message[:min(len(condition.Message), longestMessage)], "")
		if was := meta.FindStatusCondition(previous, condition.Type); was != nil && was.Status == condition.Status && !was.LastTransitionTime.IsZero() {
			condition.LastTransitionTime = was.LastTransitionTime
		}
	}
	return conditions
}

// warn makes an Event of each condition that has newly gone wrong.
func (c *Controller) warn(object runtime.Object, before, after []metav1.Condition) {
	for _, condition := range after {
		switch condition.Reason {
		case adminv1.ReasonInactive, adminv1.ReasonExpired, adminv1.ReasonPending:
			continue
		}
		was := meta.FindStatusCondition(before, condition.Type)
		if condition.Status == metav1.ConditionFalse && (was == nil || was.Reason != condition.Reason || was.Message != condition.Message) {
			c.recorder.Event(object, corev1.EventTypeWarning, condition.Reason, condition.Message)
		}
	}
}

func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()}
}
