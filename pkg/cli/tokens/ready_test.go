package tokens

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

func TestSettled(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		reason                       string
		generation                   int64
		readyAge, accountAge, waited time.Duration
		want                         bool
	}{
		"just made":                      {reason: "Ready", want: true},
		"of an earlier generation":       {reason: "Ready", generation: -1},
		"held back":                      {reason: "Pending", waited: time.Minute},
		"no policy, so no use waiting":   {reason: "PolicyMissing", want: true},
		"of the ServiceAccount before":   {reason: "Ready", readyAge: time.Hour},
		"older, but not contradicted":    {reason: "Ready", readyAge: time.Hour, accountAge: time.Minute, want: true},
		"older, and our clock is behind": {reason: "Ready", accountAge: -time.Hour, waited: 2 * statusLag, want: true},
	} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: "alice", UID: "1"}}
		ready := metav1.Condition{
			Type: "Ready", Status: metav1.ConditionFalse, Reason: c.reason,
			ObservedGeneration: c.generation, LastTransitionTime: metav1.NewTime(now.Add(-c.readyAge)),
		}
		if c.reason == "Ready" {
			ready.Status = metav1.ConditionTrue
		}
		user.Status.Conditions = []metav1.Condition{ready}
		sa := account.New(user)
		sa.CreationTimestamp = metav1.NewTime(now.Add(-c.accountAge))
		if got := settled(user, sa, now, c.waited); got != c.want {
			t.Errorf("%s: %t, want %t", name, got, c.want)
		}
	}
}
