// Package protocol is what the plugin and the login service say to each other: JSON, by POST. A call
// that needs a session carries its ticket as a bearer token.
package protocol

import (
	"time"

	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
)

// The calls, with what each takes and returns.
const (
	PathInfo       = "/api/v1/info"       // Empty, Info
	PathInvitation = "/api/v1/invitation" // InviteToken, Invitation
	PathAccept     = "/api/v1/accept"     // Acceptance, Session
	PathSignIn     = "/api/v1/login"      // SignIn, Session
	PathToken      = "/api/v1/token"      // Empty, Token
	// PathMemberToken is apart from PathToken so that an older service cannot answer with the hub's token.
	PathMemberToken = "/api/v1/member-token" // MemberName, Token
	PathPassword    = "/api/v1/password"     // PasswordChange, Session
	PathRedeem      = "/api/v1/redeem"       // Redemption, Session
	PathJob         = "/api/v1/job"          // JobSignIn, Session
	PathDescribe    = "/api/v1/session"      // Empty, Session
	PathSignOut     = "/api/v1/logout"       // Empty, Empty
)

// Empty is the body of a call or an answer with nothing to say.
type Empty struct{}

// Info is what anyone may know of the service.
type Info struct {
	CodeRequired bool `json:"codeRequired"`
	NoPasswords  bool `json:"noPasswords"`
}

// InviteToken is the last part of an invite link.
type InviteToken struct {
	Token string `json:"token"`
}

// Invitation is what the holder of a link needs in order to accept it.
type Invitation struct {
	Info
	User string `json:"user"`
	// DeclaredPassword means that the person must give the password they were told, not choose one.
	DeclaredPassword bool `json:"declaredPassword"`
	// Seed is a suggested key for the authenticator. Nothing is stored until it comes back.
	Seed string `json:"seed"`
}

// Acceptance spends an invite. An empty Code declines the authenticator, where that is allowed.
type Acceptance struct {
	InviteToken
	Password string `json:"password"`
	Seed     string `json:"seed"`
	Code     string `json:"code"`
	Device   string `json:"device"`
}

// SignIn starts a session.
type SignIn struct {
	User     string `json:"user"`
	Password string `json:"password"`
	Code     string `json:"code"`
	Device   string `json:"device"`
}

// JobSignIn starts a session for a job.
type JobSignIn struct {
	User string `json:"user"`
	// Token is the JWT that the job's CI service gave it.
	Token string `json:"token"`
}

// Session is a new session, and what a kubeconfig for it needs.
type Session struct {
	// Ticket renews tokens until Expires.
	Ticket           string             `json:"ticket"`
	Expires          time.Time          `json:"expiresAt"`
	User             string             `json:"user"`
	DefaultNamespace string             `json:"defaultNamespace"`
	Cluster          kubeconfig.Cluster `json:"cluster"`
	Members          []Member           `json:"members,omitempty"`
}

// Member is a member cluster that the person may use.
type Member struct {
	Name             string             `json:"name"`
	DefaultNamespace string             `json:"defaultNamespace"`
	Cluster          kubeconfig.Cluster `json:"cluster"`
}

// MemberName asks for a member cluster's token.
type MemberName struct {
	Name string `json:"name"`
}

// Token is a token for the API server. Its life is a span, so the client's clock need not be right.
type Token struct {
	Token            string `json:"token"`
	ExpiresInSeconds int64  `json:"expiresInSeconds"`
	// Hub says that there are member clusters, so the session may have gained some.
	Hub bool `json:"hub,omitempty"`
}

// PasswordChange replaces the password, and with it the session.
type PasswordChange struct {
	Password    string `json:"password"`
	Code        string `json:"code"`
	NewPassword string `json:"newPassword"`
}

// Kind sorts errors by what the caller should do.
type Kind string

// The kinds of error.
const (
	// Invalid input can be corrected and sent again.
	Invalid Kind = "Invalid"
	// Denied is the one answer to every failed sign-in.
	Denied Kind = "Denied"
	// Forbidden will not work however it is asked.
	Forbidden Kind = "Forbidden"
	// NotFound is a link, page or session that is not there.
	NotFound Kind = "NotFound"
	// Ended means that the ticket is no good: sign in again.
	Ended       Kind = "Ended"
	TooLarge    Kind = "TooLarge"
	TooMany     Kind = "TooMany"
	Unavailable Kind = "Unavailable"
)

// Error is the body of every answer but 200.
type Error struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }
