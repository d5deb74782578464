package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	wire "github.com/go-webauthn/webauthn/protocol"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
)

// freshFor is how long after signing in a person may add or remove a way to do so. A page that was left
// open must not be enough to take an account for good.
const freshFor = 5 * time.Minute

// Ways returns the person's ways to sign in.
func (l *Login) Ways() []Way { return l.service.ways(l.person) }

// Fresh reports whether the person signed in a moment ago.
func (l *Login) Fresh() bool { return time.Since(l.session.Created) < freshFor }

// MayAddPasskey is false in a session that began with a declared password or identity. An administrator
// ends that access by changing the declaration, or at the provider, and a passkey would outlive it.
func (l *Login) MayAddPasskey() bool { return l.service.passkeys != nil && !l.way.Declared }

func (l *Login) checkFresh() error {
	if !l.Fresh() {
		return Refuse(protocol.Forbidden, "NotFresh", "sign in again first: this needs a sign-in from the last five minutes")
	}
	return nil
}

func (l *Login) checkMayAddPasskey() error {
	switch {
	case l.way.Declared:
		return Refuse(protocol.Forbidden, "DeclaredWay", "an administrator manages how you sign in, so you cannot add a passkey")
	case len(l.credential.Passkeys) >= maxPasskeys:
		return Refuse(protocol.Invalid, "TooManyPasskeys", fmt.Sprintf("you have %d passkeys; remove one first", maxPasskeys))
	}
	return l.checkFresh()
}

func (l *Login) passkeyPurpose() string { return "passkey for session " + l.session.ID }

// PasskeyCreation returns what a browser needs for AddPasskey.
func (l *Login) PasskeyCreation() (*wire.CredentialCreation, error) {
	if err := l.checkMayAddPasskey(); err != nil {
		return nil, err
	}
	return l.service.passkeyCreation(l.person, l.passkeyPurpose())
}

// edit changes the credential, unless the session's own way has gone meanwhile.
func (l *Login) edit(ctx context.Context, change func(*credential.State) error) error {
	return l.service.edit(ctx, l.person, ended(reasonChanged), func(state *credential.State) error {
		if _, reason := l.service.way(l.person, l.way.ID); reason != "" {
			return ended(reason)
		}
		return change(state)
	})
}

// AddPasskey stores the answer to a PasskeyCreation.
func (l *Login) AddPasskey(ctx context.Context, answer, name string) error {
	passkey, made, err := l.service.newPasskey(l.caller, l.person, l.passkeyPurpose(), answer, name)
	if err != nil {
		return err
	}
	id := credential.PasskeyID(passkey.ID)
	l.caller.detail = passkeyWayID(id)
	return l.edit(ctx, func(state *credential.State) error {
		if err := l.checkMayAddPasskey(); err != nil {
			return err
		}
		if _, there := state.Passkeys[id]; there {
			return Refuse(protocol.Invalid, "PasskeyExists", "you already have that passkey")
		}
		if err := spendChallenge(state, made); err != nil {
			return err
		}
		state.Passkeys = credential.With(state.Passkeys, id, passkey)
		return nil
	})
}

// Removable reports whether it is for the person to remove the way.
func (w Way) Removable() bool { return w.Kind == WayPasskey || w.Kind == WayLink }

// RemoveWay removes a passkey or a link, and ends the sessions that began with it, which may include this one.
func (l *Login) RemoveWay(ctx context.Context, id string) error {
	if err := l.checkFresh(); err != nil {
		return err
	}
	err := l.edit(ctx, func(state *credential.State) error {
		way, reason := l.service.way(l.person, id)
		another := func(other Way) bool {
			return other.ID != id && (other.Provider == nil || other.Provider.Kind != provider.Workload)
		}
		switch {
		case reason != "" || !way.Removable():
			return Refuse(protocol.NotFound, "NoWay", "you have no such passkey or link; it may have been removed already")
		case !slices.ContainsFunc(l.Ways(), another):
			return Refuse(protocol.Invalid, "LastWay", "that is your only way to sign in; add another first")
		case way.Kind == WayLink:
			delete(state.Links, way.Provider.Name)
		default:
			delete(state.Passkeys, strings.TrimPrefix(id, passkeyWayID("")))
		}
		l.caller.detail = id
		return nil
	})
	if err != nil {
		return err
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := l.service.checkPerson(ctx, l.person); err != nil {
		return fmt.Errorf("%w: %w", Refuse(protocol.Unavailable, "SessionsRemain", "it is removed, but some of its sessions may remain; end them below"), err)
	}
	return nil
}
