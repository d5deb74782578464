package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"time"

	wire "github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/seal"
)

const (
	maxPasskeys       = 10
	challengeLifetime = 5 * time.Minute
	purposeSignIn     = "passkey sign-in"
)

// newPasskeys returns nil for a service that has only an IP address, for which browsers make no passkey.
// A passkey stands alone, so it must check a PIN, a fingerprint or the like.
func newPasskeys(serviceURL string) *webauthn.WebAuthn {
	address, err := url.Parse(serviceURL)
	if err != nil {
		return nil
	}
	passkeys, _ := webauthn.New(&webauthn.Config{
		RPID: address.Hostname(), RPDisplayName: "Roster", RPOrigins: []string{serviceURL},
		AttestationPreference: wire.PreferNoAttestation,
		AuthenticatorSelection: wire.AuthenticatorSelection{
			RequireResidentKey: wire.ResidentKeyRequired(), ResidentKey: wire.ResidentKeyRequirementRequired, UserVerification: wire.VerificationRequired,
		},
	})
	return passkeys
}

// OffersPasskeys reports whether people can have any.
func (s *Service) OffersPasskeys() bool { return s.passkeys != nil }

var (
	errNoPasskeys   = Refuse(protocol.Forbidden, "PasskeysOff", "this service does not use passkeys")
	errOldChallenge = Refuse(protocol.Invalid, "BadChallenge", "the passkey's answer came too late, or has been used; try again")
)

// holder is a person as the WebAuthn library sees one.
type holder struct {
	name   string
	handle []byte
	keys   []webauthn.Credential
}

func (h holder) WebAuthnID() []byte                         { return h.handle }
func (h holder) WebAuthnName() string                       { return h.name }
func (h holder) WebAuthnDisplayName() string                { return h.name }
func (h holder) WebAuthnCredentials() []webauthn.Credential { return h.keys }

// newHolder derives the handle from the name, so that after a reset a device replaces its dead passkey
// and does not offer two. The service chooses it, so nobody can make a passkey with another's.
func (s *Service) newHolder(p *person) holder {
	handle := sha256.Sum256([]byte(s.options.URL + " " + p.user.Name))
	return holder{name: p.user.Name, handle: handle[:]}
}

// newChallenge is the time, sealed. Nothing is stored until a passkey has answered it.
func (s *Service) newChallenge(purpose string) (wire.URLEncodedBase64, error) {
	sealed, err := seal.Close(s.options.Key, purpose, time.Now(), challengeLifetime)
	return wire.URLEncodedBase64(sealed), err
}

// openChallenge returns when a challenge was made, and what the library must hold its answer to.
func (s *Service) openChallenge(purpose string, answer wire.CollectedClientData) (time.Time, webauthn.SessionData, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(answer.Challenge) // What does not decode does not open.
	made, ok := seal.Open[time.Time](s.options.Key, purpose, string(sealed))
	if !ok {
		return made, webauthn.SessionData{}, errOldChallenge
	}
	return made, webauthn.SessionData{Challenge: answer.Challenge, UserVerification: wire.VerificationRequired, CredParams: webauthn.CredentialParametersDefault()}, nil
}

// spendChallenge makes a challenge, and every earlier one, useless at all replicas once the state is stored.
func spendChallenge(state *credential.State, made time.Time) error {
	if !made.After(state.LastChallenge) {
		return errOldChallenge
	}
	state.LastChallenge = made
	return nil
}

// PasskeyRequest returns what a browser needs in order to sign in with any passkey that it has.
func (s *Service) PasskeyRequest() (*wire.CredentialAssertion, error) {
	if s.passkeys == nil {
		return nil, errNoPasskeys
	}
	challenge, err := s.newChallenge(purposeSignIn)
	if err != nil {
		return nil, err
	}
	request, _, err := s.passkeys.BeginDiscoverableLogin(webauthn.WithChallenge(challenge))
	return request, err
}

func badPasskey(reason string) error {
	return Refuse(protocol.Denied, reason, "that passkey does not sign in here; try another, or ask an administrator")
}

// SignInWithPasskey starts a session for the person whose passkey answered a PasskeyRequest.
func (s *Service) SignInWithPasskey(ctx context.Context, caller *Caller, answer, device string) (*Login, error) {
	if s.passkeys == nil {
		return nil, errNoPasskeys
	}
	parsed, err := wire.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return nil, badPasskey("BadPasskey")
	}
	made, expected, err := s.openChallenge(purposeSignIn, parsed.Response.CollectedClientData)
	if err != nil {
		return nil, err
	}
	id := credential.PasskeyID(parsed.RawID)
	var p *person
	err = s.addresses.attempt(ctx, caller.Address, func() (err error) {
		// A handle derives from a name, so the time of a refusal would tell who has an account.
		defer func(answerAt time.Time) { delayDenial(err, answerAt) }(time.Now().Add(failureTime))
		if p, err = s.passkeyHolder(ctx, caller, parsed.Response.UserHandle, id); err != nil {
			return err
		}
		return s.edit(ctx, p, badPasskey(reasonChanged), func(state *credential.State) error {
			passkey, ok := state.Passkeys[id]
			if !ok {
				return badPasskey(reasonWayRemoved)
			}
			expected.UserID = passkey.UserHandle
			used, err := s.passkeys.ValidateLogin(holder{name: p.user.Name, handle: passkey.UserHandle, keys: []webauthn.Credential{{
				ID: passkey.ID, PublicKey: passkey.PublicKey,
				Flags: webauthn.CredentialFlags{BackupEligible: passkey.BackupEligible}, Authenticator: webauthn.Authenticator{SignCount: passkey.SignCount},
			}}}, expected, parsed)
			if err != nil {
				caller.detail = fmt.Sprintf("%.200s", err)
				return badPasskey("BadPasskey")
			}
			if err := spendChallenge(state, made); err != nil {
				return err
			}
			if used.Authenticator.CloneWarning {
				return badPasskey("PasskeyCloned")
			}
			passkey.SignCount, passkey.LastUsed = used.Authenticator.SignCount, time.Now().Truncate(time.Second)
			state.Passkeys[id] = passkey
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return s.start(ctx, caller, p, passkeyWayID(id), device)
}

func (s *Service) passkeyHolder(ctx context.Context, caller *Caller, handle []byte, id string) (*person, error) {
	names, err := s.holders(ctx, credential.PasskeyLabel(handle))
	reason := "UnknownPasskey"
	for _, name := range names {
		var p *person
		if p, _, reason, err = s.lookUpWay(ctx, caller, name, passkeyWayID(id)); p != nil || err != nil {
			return p, err
		}
	}
	return nil, cmp.Or(err, badPasskey(reason))
}

// passkeyCreation returns what a browser needs in order to make a passkey for the purpose.
func (s *Service) passkeyCreation(p *person, purpose string) (*wire.CredentialCreation, error) {
	if s.passkeys == nil {
		return nil, errNoPasskeys
	}
	var existing []wire.CredentialDescriptor
	for _, passkey := range p.credential.Passkeys {
		existing = append(existing, wire.CredentialDescriptor{Type: wire.PublicKeyCredentialType, CredentialID: passkey.ID})
	}
	creation, _, err := s.passkeys.BeginRegistration(s.newHolder(p), webauthn.WithExclusions(existing))
	if err == nil {
		creation.Response.Challenge, err = s.newChallenge(purpose)
	}
	return creation, err
}

// newPasskey checks the answer to a passkeyCreation, and returns when its challenge was made.
func (s *Service) newPasskey(caller *Caller, p *person, purpose, answer, name string) (passkey credential.Passkey, made time.Time, err error) {
	if s.passkeys == nil {
		return passkey, made, errNoPasskeys
	}
	refuse := func(cause error) error {
		caller.detail = fmt.Sprintf("%.200s", cause)
		return Refuse(protocol.Invalid, "BadPasskey", "that passkey cannot be used; it must be protected by a PIN, a fingerprint or the like")
	}
	parsed, err := wire.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return passkey, made, refuse(err)
	}
	made, expected, err := s.openChallenge(purpose, parsed.Response.CollectedClientData)
	if err != nil {
		return passkey, made, err
	}
	owner := s.newHolder(p)
	expected.UserID = owner.handle
	created, err := s.passkeys.CreateCredential(owner, expected, parsed)
	if err != nil {
		return passkey, made, refuse(err)
	}
	return credential.Passkey{
		ID: created.ID, UserHandle: owner.handle, PublicKey: created.PublicKey, SignCount: created.Authenticator.SignCount,
		BackupEligible: created.Flags.BackupEligible, Name: cmp.Or(label(strings.TrimSpace(name)), "Passkey"), Added: time.Now().Truncate(time.Second),
	}, made, nil
}

func invitePurpose(p *person) string {
	return fmt.Sprintf("passkey for invite %x", p.credential.InviteHash)
}

// InvitePasskeyCreation returns what a browser needs for AcceptWithPasskey. It writes nothing.
func (s *Service) InvitePasskeyCreation(ctx context.Context, caller *Caller, token string) (*wire.CredentialCreation, error) {
	p, err := s.passwordlessInvitee(ctx, caller, invite.ParseToken(token))
	if err != nil {
		return nil, err
	}
	return s.passkeyCreation(p, invitePurpose(p))
}

// AcceptWithPasskey spends an invite on a passkey.
func (s *Service) AcceptWithPasskey(ctx context.Context, caller *Caller, token, answer, name, device string) (*Login, error) {
	p, err := s.passwordlessInvitee(ctx, caller, invite.ParseToken(token))
	if err != nil {
		return nil, err
	}
	passkey, _, err := s.newPasskey(caller, p, invitePurpose(p), answer, name)
	if err != nil {
		return nil, err
	}
	return s.enrol(ctx, caller, p, device, func(state *credential.State) string {
		id := credential.PasskeyID(passkey.ID)
		state.Passkeys = credential.With(state.Passkeys, id, passkey)
		return passkeyWayID(id)
	})
}
