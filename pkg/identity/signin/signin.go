// Package signin says how a User signs in and when they last did, from the User alone. The controller
// sums up the User's Secrets in status for that.
//
// Roster is not in the path of a request, so it sees a sign-in but never the use of a token. Someone is
// called idle only if no token that Roster issued to them was valid in the time.
package signin

import (
	"fmt"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const day = 24 * time.Hour

// Factor says whether the weakest of a person's ways to sign in has a second factor. It is empty if
// there is no way for a person.
type Factor string

// The answers, from the weakest.
const (
	FactorNo Factor = "no"
	// FactorProvider means that it is up to an identity provider.
	FactorProvider Factor = "provider"
	FactorYes      Factor = "yes"
)

// Use says whether someone used their access in a length of time.
type Use string

// The answers.
const (
	Used Use = "used"
	Idle Use = "idle"
	// Unknown means that there was no sign-in, but that a token may have been used.
	Unknown Use = "unknown"
	// New means that the User has not signed in, but is younger than the length of time.
	New Use = "new"
)

// Credential is a kind of credential that lasts for over a day.
type Credential struct {
	Kind string
	// Until is zero for one that is renewed.
	Until time.Time
}

func (c Credential) String() string {
	if c.Until.IsZero() {
		return c.Kind + " kubeconfig, renewed"
	}
	return c.Kind + " until " + c.Until.Format(time.DateOnly)
}

// Summary describes a User at one time. Its times are in that time's zone.
type Summary struct {
	// Ways are for people to read: "password and code", "2 passkeys", "github".
	Ways         []string
	SecondFactor Factor
	// InviteExpires is zero unless an invite is yet to be accepted.
	InviteExpires time.Time
	// LastSignIn is exact to the day, and zero if none was seen.
	LastSignIn time.Time
	LongLived  []Credential

	now, created, unseenUntil time.Time
}

// Of describes a User.
func Of(user *adminv1.User, now time.Time) Summary {
	var status adminv1.SignInStatus
	if user.Status.SignIn != nil {
		status = *user.Status.SignIn
	}
	s := Summary{
		InviteExpires: access.End(status.InviteExpiresAt).In(now.Location()),
		LastSignIn:    access.End(status.LastSignInAt).In(now.Location()),
		now:           now, created: user.CreationTimestamp.Time, unseenUntil: access.End(status.UnseenUntil),
	}
	for _, held := range status.LongLived {
		until := access.End(held.ExpiresAt)
		if s.unseenUntil = access.Later(s.unseenUntil, access.Earlier(until, now)); !access.Ended(held.ExpiresAt, now) {
			s.LongLived = append(s.LongLived, Credential{held.Kind, until.In(now.Location())})
		}
	}
	s.findWays(&user.Spec, &status)
	return s
}

// findWays goes from the strongest way to the weakest, so that the last decides SecondFactor.
func (s *Summary) findWays(spec *adminv1.UserSpec, status *adminv1.SignInStatus) {
	add := func(way string, factor Factor) {
		if !slices.Contains(s.Ways, way) {
			s.Ways = append(s.Ways, way)
		}
		if factor != "" {
			s.SecondFactor = factor
		}
	}
	password := status.Password || spec.Password != nil
	if password && status.Code {
		add("password and code", FactorYes)
	}
	if status.Passkeys == 1 {
		add("passkey", FactorYes)
	} else if status.Passkeys > 1 {
		add(fmt.Sprint(status.Passkeys, " passkeys"), FactorYes)
	}
	for _, provider := range status.Providers {
		add(provider, FactorProvider)
	}
	for _, identity := range spec.Identities {
		if access.IsWorkload(identity) {
			add("job at "+identity.Provider, "")
		} else {
			add(identity.Provider, FactorProvider)
		}
	}
	if password && !status.Code {
		add("password", FactorNo)
	}
}

// Invite describes an invite that is yet to be accepted, or returns "".
func (s Summary) Invite() string {
	switch {
	case s.InviteExpires.IsZero():
		return ""
	case s.now.Before(s.InviteExpires):
		return "invited until " + s.InviteExpires.Format(time.DateOnly)
	default:
		return "invite expired"
	}
}

// Use says whether the User used their access within a length of time.
func (s Summary) Use(within time.Duration) Use {
	switch since := s.now.Add(-within); {
	case s.LastSignIn.After(since):
		return Used
	case s.unseenUntil.After(since), !s.LastSignIn.IsZero() && shortLivedEnd(s.LastSignIn).After(since):
		return Unknown
	case s.created.After(since):
		return New
	default:
		return Idle
	}
}

// LastSeen says when the User was last seen: "today", "3 days ago", "never" or "unknown".
func (s Summary) LastSeen() string {
	if s.LastSignIn.IsZero() {
		if s.unseenUntil.IsZero() {
			return "never"
		}
		return string(Unknown)
	}
	ago := "today"
	// Days are in UTC, as they are when a sign-in is recorded.
	if days := int(s.now.Truncate(day).Sub(s.LastSignIn.Truncate(day)) / day); days == 1 {
		ago = "yesterday"
	} else if days > 1 {
		ago = fmt.Sprint(days, " days ago")
	}
	if s.unseenUntil.After(shortLivedEnd(s.LastSignIn)) {
		return fmt.Sprintf("%s (signed in %s)", Unknown, ago)
	}
	return ago
}

// shortLivedEnd is when every session of up to a day has ended that began on the same day as this one.
func shortLivedEnd(began time.Time) time.Time { return began.Truncate(day).Add(2 * day) }
