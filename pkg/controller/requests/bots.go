package requests

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// A bot in an approvers' Group becomes an approver when its kubeconfigSecret or workload identity is dropped, and
// that needs no bind. Its token still works for some seconds. Whoever has the token must not approve with it.

// botSessions is when programs have held tokens of one User.
type botSessions struct {
	live int
	// from is the start of the first, and until is when the API server last trusts a token of one that has gone.
	from, until time.Time
}

// SecretChanged handles the event of one of Roster's Secrets.
func (c *Controller) SecretChanged(before, after *corev1.Secret) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for secret, change := range map[*corev1.Secret]int{before: -1, after: 1} {
		if secret == nil || secret.Namespace != c.caches.Directory {
			continue
		}
		if s := session.FromSecret(secret); s != nil && (s.Origin == session.OriginBot || s.Origin == session.OriginWorkload) {
			known := c.bots[s.User]
			c.bots[s.User] = botSessions{known.live + change, access.Earlier(known.from, s.Created), c.clock.Now().Add(c.TokenLag)}
		}
	}
}

// botTokenWorked reports whether a program may have held a working token of the User at that time.
func (c *Controller) botTokenWorked(user string, at time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	sessions := c.bots[user]
	return !at.Before(sessions.from) && (sessions.live > 0 || at.Before(sessions.until))
}
