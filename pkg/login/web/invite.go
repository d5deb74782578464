package web

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"strings"
	"time"

	wire "github.com/go-webauthn/webauthn/protocol"

	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

const (
	welcome = "/?notice=welcome"
	// seedLifetime is how long a browser keeps the authenticator key that it was shown. A phone reloads the
	// tab when one comes back from the app, and the key must then be the same.
	seedLifetime = 24 * time.Hour
)

func (h *handler) routeInvites() {
	h.page("GET "+invite.Path+"{token...}", "ViewInvite", func(v *visit) error { return v.showInvite(nil) }, (*visit).skipSpentInvite)
	h.page("POST "+invite.Path+"{token...}", "AcceptInvite", (*visit).accept, func(v *visit, problem error) error {
		if v.skipSpentInvite(problem) == nil {
			return nil
		}
		return v.showInvite(problem)
	})
	passkeyOptions(h, "/passkeys/invite-options", func(v *visit) (*wire.CredentialCreation, error) {
		return v.Service.InvitePasskeyCreation(v.r.Context(), v.caller, v.field("token"))
	})
}

type inviteView struct {
	offers
	protocol.Invitation
	Token, PasskeyName string
	// PasswordOpen unfolds the password's form, when it is the only one or the person has begun on it.
	PasswordOpen bool
	URI          template.URL
	// QRPath is an SVG path in a square of side QRSize.
	QRPath string
	QRSize int
}

func (v *visit) token() invite.Token { return invite.ParseToken(v.r.PathValue("token")) }

func (v *visit) seedCookie() string {
	sum := sha256.Sum256([]byte(v.token()))
	return fmt.Sprintf("%s-key-%x", cookieName, sum[:6])
}

func (v *visit) showInvite(problem error) error {
	invitation, err := v.Service.Invitation(v.r.Context(), v.caller, string(v.token()))
	if err != nil {
		return err
	}
	view := inviteView{offers: v.offers(), Invitation: invitation, Token: string(v.token()), PasskeyName: browserName(v.r.UserAgent())}
	if invitation.DeclaredPassword {
		view.offers = offers{Passwords: true}
	}
	view.PasswordOpen = !view.Passkeys && len(view.Providers) == 0
	// The key that is already in the phone must still be the one.
	for _, seed := range []string{v.cookie(v.seedCookie()), v.field("seed")} {
		if authenticator.ValidSeed(seed) {
			view.Seed, view.PasswordOpen = seed, true
		}
	}
	if view.Passwords {
		v.remember(v.seedCookie(), view.Seed, seedLifetime)
		if err := view.drawQR(v.URL); err != nil {
			return err
		}
	}
	render(v, "invite", problem, view)
	return nil
}

func (view *inviteView) drawQR(serviceURL string) error {
	uri := authenticator.URI(serviceURL, view.User, view.Seed)
	rows, err := authenticator.QR(uri)
	var path strings.Builder
	for y, row := range rows {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	// The template would refuse the otpauth scheme; URI has escaped every part.
	view.URI, view.QRPath, view.QRSize = template.URL(uri), path.String(), len(rows)
	return err
}

// skipSpentInvite takes someone who has accepted, and opens the link again, to their account.
func (v *visit) skipSpentInvite(problem error) error {
	if service.Public(problem).Kind != protocol.NotFound || !v.signedIn() || v.login.User().UID != v.token().User() {
		return problem
	}
	v.redirect(welcome)
	return nil
}

func (v *visit) accept() (err error) {
	var login *service.Login
	ctx, token := v.r.Context(), string(v.token())
	switch form := v.r.PostForm; {
	case form.Has("provider"):
		// A dead link should say so before the trip, not after it.
		if _, err := v.Service.Invitation(ctx, v.caller, token); err != nil {
			return err
		}
		return v.leaveFor(v.field("provider"), trip{Next: welcome, Invite: token})
	case form.Has("passkey"):
		login, err = v.Service.AcceptWithPasskey(ctx, v.caller, token, v.field("passkey"), v.field("name"), v.device())
	default:
		acceptance := protocol.Acceptance{InviteToken: protocol.InviteToken{Token: token}, Password: v.field("password"), Seed: v.field("seed"), Code: v.field("code"), Device: v.device()}
		if form.Has("new") {
			if acceptance.Password, err = v.newPassword(); err != nil {
				return err
			}
		}
		login, err = v.Service.Accept(ctx, v.caller, acceptance)
	}
	if err == nil {
		v.remember(v.seedCookie(), "", 0)
	}
	return v.enter(login, err, welcome)
}

// newPassword returns a password that was typed twice.
func (v *visit) newPassword() (string, error) {
	if password.Normalize(v.field("new")) != password.Normalize(v.field("again")) {
		return "", service.Refuse(protocol.Invalid, "PasswordsDiffer", "the two passwords differ")
	}
	return v.field("new"), nil
}
