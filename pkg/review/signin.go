package review

import (
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/signin"
)

// SignIn is how a Roster User signs in, and when they last did. See signin.Summary.
type SignIn struct {
	Ways         []string      `json:"ways,omitempty"`
	Invite       string        `json:"invite,omitempty"`
	SecondFactor signin.Factor `json:"secondFactor,omitempty"`
	LastSignIn   time.Time     `json:"lastSignIn,omitzero"`
	// LastSeen is in words, such as "3 days ago" or "unknown".
	LastSeen string `json:"lastSeen"`
	// Use covers the Reviewer's Idle.
	Use       signin.Use `json:"use"`
	LongLived []string   `json:"longLived,omitempty"`
}

func (r Reviewer) signInOf(user *adminv1.User) *SignIn {
	summary := signin.Of(user, r.Now.UTC())
	s := &SignIn{
		Ways: summary.Ways, Invite: summary.Invite(), SecondFactor: summary.SecondFactor,
		LastSignIn: summary.LastSignIn, LastSeen: summary.LastSeen(), Use: summary.Use(r.Idle),
	}
	for _, credential := range summary.LongLived {
		s.LongLived = append(s.LongLived, credential.String())
	}
	return s
}
