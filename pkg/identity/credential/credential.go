// Package credential stores what a person signs in with. Each User has at most one Secret, named after
// the User's UID, which holds either an invite or what the invite was spent on. Spending an invite,
// using a code and counting a failure are then each one conditional write: replicas that race get one
// winner, and a crash leaves nothing half done.
package credential

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// State is what is stored. The zero value lets nobody in.
type State struct {
	InviteHash    []byte
	InviteExpires time.Time
	// InviteOptional means that the identities in the User's spec work meanwhile. After a reset they do not.
	InviteOptional bool

	// PasswordHash is empty for a User with a declared password.
	PasswordHash string
	// Seed is the authenticator's TOTP key, and LastStep the time step of the last code that was used.
	Seed     string
	LastStep uint64
	// Failures counts wrong guesses since the last success.
	Failures    uint64
	LastFailure time.Time

	// Passkeys are keyed by PasskeyID.
	Passkeys map[string]Passkey
	// LastChallenge is when the last challenge that a passkey answered was made. No earlier one counts.
	LastChallenge time.Time
	// Links are the accounts that the person chose while accepting an invite, by provider.
	Links map[string]Account
	// Ties are the accounts that first signed in with the email of a declared identity, by TieID.
	Ties map[string]Account
}

// Passkey is the public half of a WebAuthn credential.
type Passkey struct {
	ID             []byte `json:"id"`
	UserHandle     []byte `json:"userHandle"`
	PublicKey      []byte `json:"publicKey"`
	SignCount      uint32 `json:"signCount"`
	BackupEligible bool   `json:"backupEligible"`
	// Name is people's text.
	Name     string    `json:"name"`
	Added    time.Time `json:"addedAt"`
	LastUsed time.Time `json:"lastUsedAt"`
}

// Account is someone at a provider. The issuer and the subject identify them.
type Account struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	// Name is for people to read.
	Name string `json:"name"`
}

// Is reports whether two accounts are one.
func (a Account) Is(other Account) bool {
	return a.Subject != "" && a.Issuer == other.Issuer && a.Subject == other.Subject
}

// Invited reports whether an invite, expired or not, is yet to be accepted.
func (s State) Invited() bool { return len(s.InviteHash) > 0 }

// Enrolled reports whether the person has set up a way to sign in.
func (s State) Enrolled() bool {
	return s.PasswordHash != "" || s.Seed != "" || len(s.Passkeys) > 0 || len(s.Links) > 0
}

// Credential is a State and the version of it that was read.
type Credential struct {
	State
	// User is the name of the User it was made for.
	User string

	// stored is what was read, or nil. A write keeps whatever of it this program does not know.
	stored *corev1.Secret
}

// Erase forgets every way to sign in, also any that only a later version of Roster knows.
func (c *Credential) Erase() {
	c.State = State{}
	if c.stored != nil {
		c.stored = c.stored.DeepCopy()
		c.stored.Data = nil
	}
}
