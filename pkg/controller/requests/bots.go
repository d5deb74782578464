package requests

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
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

// approvedByBot reports whether an approval may have been written with a former bot's token. One by a User who is
// still a bot got past the admission policy as an administrator's, and counts.
func (p *pass) approvedByBot() bool {
	return slices.ContainsFunc(p.state.Approvals, func(approval metav1.Object) bool {
		author := p.Spec.Author
		if decision, ok := approval.(*adminv1.AccessDecision); ok {
			author = decision.Spec.Author
		}
		name := access.Person(author, p.Namespace)
		if user := p.caches.User(cache.NewObjectName(p.Namespace, name)); name == author || user != nil && access.IsBot(user) {
			return false
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		sessions, at := p.bots[name], approval.GetCreationTimestamp().Time
		return !at.Before(sessions.from) && (sessions.live > 0 || at.Before(sessions.until))
	})
}
