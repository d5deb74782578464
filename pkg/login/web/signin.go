package web

import (
	"net/http"
	"net/url"

	wire "github.com/go-webauthn/webauthn/protocol"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (h *handler) routeSignIn() {
	h.mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) {
		caller, _ := h.admit(r, session.OriginBrowser) // Only what changes something is refused.
		r.Form = r.URL.Query()
		(&visit{handler: h, w: w, r: r, caller: caller}).offerSignIn()
	})
	h.page("POST /login", "SignIn", (*visit).signIn, (*visit).showSignIn)
	passkeyOptions(h, "/login/options", func(v *visit) (*wire.CredentialAssertion, error) { return v.Service.PasskeyRequest() })
	h.page("POST /logout", "SignOut", (*visit).signOut, nil)
}

// offers are the ways to sign in that a page may show.
type offers struct {
	Passkeys, Passwords bool
	Providers           []*provider.Provider
}

func (h *handler) offers() offers {
	return offers{Passkeys: h.Service.OffersPasskeys(), Passwords: !h.Service.Info().NoPasswords, Providers: h.Service.Providers()}
}

type signInView struct {
	offers
	protocol.Info
	User, Next string
	// Again means that the person must prove themselves afresh.
	Again bool
}

func (v *visit) offerSignIn() {
	switch {
	case v.signedIn():
		v.redirect(v.next())
	case v.r.Header.Get("Sec-Fetch-Site") == "cross-site":
		// The cookie stays behind on a link from a chat or a mail. It comes with the next request, if there is one.
		v.onward("/login?" + v.r.Form.Encode())
	default:
		_ = v.showSignIn(nil) // It cannot fail.
	}
}

func (v *visit) showSignIn(problem error) error {
	render(v, "signin", problem, signInView{offers: v.offers(), Info: v.Service.Info(), User: v.field("user"), Next: v.next(), Again: v.r.Form.Get("again") != ""})
	return nil
}

func (v *visit) signIn() (err error) {
	var login *service.Login
	switch form := v.r.PostForm; {
	case form.Has("provider"):
		return v.leaveFor(v.field("provider"), trip{Next: v.next()})
	case form.Has("passkey"):
		login, err = v.Service.SignInWithPasskey(v.r.Context(), v.caller, v.field("passkey"), v.device())
	default:
		login, err = v.Service.SignIn(v.r.Context(), v.caller, protocol.SignIn{User: v.field("user"), Password: v.field("password"), Code: v.field("code"), Device: v.device()})
	}
	return v.enter(login, err, v.next())
}

// signOut is also the first step of signing in afresh. A session that has already ended is no error.
func (v *visit) signOut() error {
	err := v.resume()
	if err == nil {
		err = v.login.SignOut(v.r.Context())
	}
	if err != nil && service.Public(err).Kind != protocol.Ended {
		return err
	}
	v.setTicket("")
	if v.field("again") != "" {
		v.redirect("/login?" + url.Values{"again": {"1"}, "next": {v.next()}}.Encode())
	} else {
		v.redirect("/login?notice=out")
	}
	return nil
}

// passkeyOptions routes what the script fetches before it asks the browser for a passkey. It changes nothing.
func passkeyOptions[Out wire.CredentialAssertion | wire.CredentialCreation](h *handler, path string, do func(*visit) (*Out, error)) {
	h.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var out *Out
		caller, err := h.admit(r, session.OriginBrowser)
		if err == nil {
			err = readForm(r)
		}
		if err == nil {
			out, err = do(&visit{handler: h, w: w, r: r, caller: caller})
		}
		if err != nil {
			caller.Audit(r.Context(), "BeginPasskey", err)
			public := service.Public(err)
			public.Message = sentence(public.Message)
			writeError(w, public)
			return
		}
		writeJSON(w, http.StatusOK, out)
	})
}
