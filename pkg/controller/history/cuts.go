package history

import (
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review/history"
)

// mostCuts is how many earlier ends, or changes of source, are entered in a row for one subject. They need
// no bind, so a help desk could otherwise fill the record a second at a time.
const mostCuts = 10

// cuts counts them for each subject, since it last gained anything.
type cuts map[rbacv1.Subject]cutCount

type cutCount struct {
	count int
	// last makes one cut of all that changes at one moment.
	last time.Time
}

// admit reports whether to enter a change of terms.
func (c cuts) admit(subject rbacv1.Subject, was, is history.Terms, at time.Time) bool {
	switch sofar := c[subject]; {
	case access.Outlasts(is.Until, was.Until), is.Why == was.Why && is.Reason != was.Reason:
		delete(c, subject)
	case at.Equal(sofar.last):
	case sofar.count == mostCuts:
		return false
	default:
		c[subject] = cutCount{sofar.count + 1, at}
	}
	return true
}
