package signin

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// Evidence is what a User's Secrets show.
type Evidence struct {
	// Credential is the User's credential, or nil. It may be redacted.
	Credential *corev1.Secret
	// Live are the User's sessions, and Ended those that went before status showed them.
	Live, Ended []*session.Session
}

// Status returns the User's status.signIn, which is nil while there is nothing to say. It builds on the
// stored one, and changes it at most once a day for sessions of up to a day.
func Status(user *adminv1.User, evidence Evidence, now time.Time) *adminv1.SignInStatus {
	var was, status adminv1.SignInStatus
	if user.Status.SignIn != nil {
		was = *user.Status.SignIn
	}
	if secret := evidence.Credential; secret != nil {
		ways := credential.WaysOf(secret)
		status = adminv1.SignInStatus{Password: ways.Password, Code: ways.Code, Passkeys: int32(ways.Passkeys), Providers: ways.Providers}
		if ways.Invited {
			status.InviteExpiresAt = stored(credential.InviteEnd(secret))
		}
	}
	lastSignIn, unseenUntil := access.End(was.LastSignInAt), access.End(was.UnseenUntil)
	enrolled := status.Password || status.Passkeys > 0 || len(status.Providers) > 0
	if user.Status.SignIn == nil && (enrolled || user.Spec.Password != nil && user.Status.ObservedGeneration == user.Generation) {
		// The person could sign in before anyone kept count: Roster was upgraded, or the User restored.
		unseenUntil = now
	}

	sessions := slices.Concat(evidence.Live, evidence.Ended)
	for _, s := range sessions {
		if isSignIn(s) && s.Created.Truncate(day).After(lastSignIn) {
			lastSignIn = s.Created
		}
	}
	for _, s := range sessions {
		switch {
		case s.Origin == session.OriginBot:
		case isLongLived(s) && slices.Contains(evidence.Ended, s):
			unseenUntil = access.Later(unseenUntil, access.Earlier(s.Expires, now))
		case !isLongLived(s) && s.Created.Truncate(day).After(lastSignIn):
			unseenUntil = access.Later(unseenUntil, shortLivedEnd(s.Created))
		}
	}

	ends := longLived(user, evidence.Live, now)
	for _, held := range was.LongLived {
		if _, still := ends[held.Kind]; !still {
			unseenUntil = access.Later(unseenUntil, access.Earlier(access.End(held.ExpiresAt), now))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(ends)) {
		status.LongLived = append(status.LongLived, adminv1.LongLivedCredential{Kind: kind, ExpiresAt: stored(ends[kind])})
	}
	status.LastSignInAt, status.UnseenUntil = stored(lastSignIn), stored(unseenUntil)
	if user.Status.SignIn == nil && user.Spec.Password == nil && equality.Semantic.DeepEqual(status, adminv1.SignInStatus{}) {
		return nil
	}
	return &status
}

// longLived returns the last end of each kind of credential. A bot's is read from spec, so that renewing
// it costs no write.
func longLived(user *adminv1.User, live []*session.Session, now time.Time) map[string]time.Time {
	ends := map[string]time.Time{}
	if user.Spec.KubeconfigSecret != nil && access.Inactive(user, now) == "" {
		ends[string(session.OriginBot)] = time.Time{}
	}
	for _, s := range live {
		kind := string(session.OriginKubeconfig)
		if isSignIn(s) {
			kind = string(session.OriginLogin)
		}
		if s.Origin != session.OriginBot && isLongLived(s) {
			ends[kind] = access.Later(ends[kind], s.Expires)
		}
	}
	return ends
}

// isSignIn is false for a kubeconfig, which an administrator may have made and nobody used.
func isSignIn(s *session.Session) bool {
	return s.Origin == session.OriginLogin || s.Origin == session.OriginBrowser || s.Origin == session.OriginWorkload
}

// isLongLived allows a minute, because the two times come from different clocks.
func isLongLived(s *session.Session) bool { return s.Expires.Sub(s.Created) > day+time.Minute }

// stored returns a time as the API will hand it back, or nil for one that its schema refuses.
func stored(t time.Time) *metav1.Time {
	if year := t.UTC().Year(); year < 1970 || year > 9999 {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second)}
}
