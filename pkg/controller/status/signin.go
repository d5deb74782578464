package status

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/identity/signin"
)

// mostEnded bounds what is kept for a User whose status cannot be written.
const mostEnded = 16

// endedSessions keeps sessions that have gone until status has taken them in. Someone may sign in and
// out again before this loop has its turn.
type endedSessions struct {
	mu     sync.Mutex
	byUser map[cache.ObjectName][]*session.Session
}

func (e *endedSessions) add(name cache.ObjectName, s *session.Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byUser == nil {
		e.byUser = map[cache.ObjectName][]*session.Session{}
	}
	earlier := e.byUser[name]
	e.byUser[name] = append(earlier[max(0, len(earlier)+1-mostEnded):], s)
}

func (e *endedSessions) of(name cache.ObjectName) []*session.Session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.byUser[name])
}

func (e *endedSessions) forget(name cache.ObjectName, taken []*session.Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if left := slices.DeleteFunc(e.byUser[name], func(s *session.Session) bool { return slices.Contains(taken, s) }); len(left) > 0 {
		e.byUser[name] = left
	} else {
		delete(e.byUser, name)
	}
}

// SecretChanged handles the event of one of Roster's Secrets.
func (c *Controller) SecretChanged(before, after *corev1.Secret) {
	secret := cmp.Or(after, before)
	name := caches.UserOfSecret(secret)
	if s := session.FromSecret(secret); s != nil && after == nil {
		c.ended.add(name, s)
	}
	if name.Name != "" {
		c.users.Add(name)
	}
}

// signIn sums up the User's Secrets.
func (c *Controller) signIn(user *adminv1.User, ended []*session.Session, now time.Time) *adminv1.SignInStatus {
	name, evidence := cache.MetaObjectToName(user), signin.Evidence{Ended: slices.Clone(ended)}
	sa, _ := c.Ledger.Account(name)
	for _, secret := range c.Caches.SecretsOf(name) {
		switch s := session.FromSecret(secret); {
		case s == nil && secret.Name == credential.SecretName(user.UID) && secret.DeletionTimestamp == nil:
			evidence.Credential = secret
		case s == nil:
		case sa != nil && account.BelongsTo(sa, user) && s.AccountUID == sa.UID:
			evidence.Live = append(evidence.Live, s)
		default:
			evidence.Ended = append(evidence.Ended, s)
		}
	}
	// An earlier User of the name may have left some.
	evidence.Ended = slices.DeleteFunc(evidence.Ended, func(s *session.Session) bool { return s.Created.Before(user.CreationTimestamp.Time) })
	return signin.Status(user, evidence, now)
}
