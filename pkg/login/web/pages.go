package web

import (
	"mime"
	"net/http"

	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

// The prefix makes browsers refuse a cookie of this name from plain HTTP or from a sibling domain.
const cookieName = "__Host-roster"

// visit is one request from a browser.
type visit struct {
	*handler
	w      http.ResponseWriter
	r      *http.Request
	caller *service.Caller
	// login is set on the pages that need one.
	login *service.Login
}

func (h *handler) routePages() {
	for _, name := range []string{"style.css", "icon.svg"} {
		h.mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	h.mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) { (&visit{handler: h, w: w, r: r}).showSignIn(nil) })
	h.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		(&visit{handler: h, w: w, r: r}).showProblem(service.Refuse(protocol.NotFound, "NoPage", "there is no such page"))
	})
	h.page("POST /login", "SignIn", (*visit).signIn, (*visit).showSignIn)
	h.page("GET "+invite.Path+"{token}", "ViewInvite", func(v *visit) error { return v.showInvite(nil) }, (*visit).showProblem)
	h.page("POST "+invite.Path+"{token}", "AcceptInvite", (*visit).accept, (*visit).showInviteAgain)
	h.sessionPage("GET /{$}", "ViewAccount", func(v *visit) error { return v.showAccount(nil) })
	h.sessionPage("POST /password", "ChangePassword", (*visit).changePassword)
	h.sessionPage("POST /sessions/end", "EndSession", (*visit).endSession)
	h.sessionPage("POST /kubeconfig", "DownloadKubeconfig", (*visit).download)
	h.sessionPage("POST /logout", "SignOut", (*visit).signOut)
}

// page routes a page and audits it. Either do answers, or it returns an error for failed to show.
func (h *handler) page(pattern, event string, do func(*visit) error, failed func(*visit, error)) {
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		caller, err := h.admit(r, session.OriginBrowser)
		if err == nil {
			if err = r.ParseForm(); err != nil {
				err = unreadable(err)
			}
		}
		v, show := &visit{handler: h, w: w, r: r, caller: caller}, (*visit).showProblem
		if err == nil {
			err, show = do(v), failed
		}
		caller.Audit(r.Context(), event, err)
		if err != nil {
			show(v, err)
		}
	})
}

// sessionPage routes a page for someone who is signed in, and sends anyone else to sign in.
func (h *handler) sessionPage(pattern, event string, do func(*visit) error) {
	h.page(pattern, event, func(v *visit) (err error) {
		if v.login, err = h.Service.Resume(v.r.Context(), v.caller, v.ticket()); err != nil {
			return err
		}
		return do(v)
	}, func(v *visit, err error) {
		switch {
		case service.Public(err).Kind != protocol.Ended:
			if v.login == nil || v.showAccount(err) != nil {
				v.showProblem(err)
			}
		case v.ticket() == "":
			// The cookie is not cleared: a link from another site arrives without one that is still good.
			v.redirect("/login")
		default:
			v.setCookie("")
			v.redirect("/login?notice=ended")
		}
	})
}

func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) ticket() string {
	if cookie, err := v.r.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie sets a cookie that lasts until the browser closes, or clears it.
func (v *visit) setCookie(ticket string) {
	cookie := &http.Cookie{Name: cookieName, Value: ticket, Path: "/", Secure: true, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if ticket == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
}

func (v *visit) redirect(path string) { http.Redirect(v.w, v.r, path, http.StatusSeeOther) }

func (v *visit) device() string { return "from " + v.caller.Address.String() }

// newPassword returns a password that was typed twice.
func (v *visit) newPassword() (string, error) {
	if password.Normalize(v.field("new")) != password.Normalize(v.field("again")) {
		return "", service.Refuse(protocol.Invalid, "PasswordsDiffer", "the two passwords differ")
	}
	return v.field("new"), nil
}

// enter gives the browser a new session, if there is one, and sends it on.
func (v *visit) enter(login *service.Login, err error, path string) error {
	if err == nil {
		v.setCookie(login.Ticket())
		v.redirect(path)
	}
	return err
}

func (v *visit) signIn() error {
	login, err := v.Service.SignIn(v.r.Context(), v.caller, protocol.SignIn{User: v.field("user"), Password: v.field("password"), Code: v.field("code"), Device: v.device()})
	return v.enter(login, err, "/")
}

func (v *visit) accept() (err error) {
	acceptance := protocol.Acceptance{Password: v.field("password"), Seed: v.field("seed"), Code: v.field("code"), Device: v.device()}
	acceptance.Token = v.r.PathValue("token")
	if v.r.PostForm.Has("new") {
		if acceptance.Password, err = v.newPassword(); err != nil {
			return err
		}
	}
	login, err := v.Service.Accept(v.r.Context(), v.caller, acceptance)
	return v.enter(login, err, "/?notice=welcome")
}

func (v *visit) changePassword() error {
	chosen, err := v.newPassword()
	if err != nil {
		return err
	}
	login, err := v.login.ChangePassword(v.r.Context(), protocol.PasswordChange{Password: v.field("password"), Code: v.field("code"), NewPassword: chosen})
	return v.enter(login, err, "/?notice=password")
}

func (v *visit) endSession() error {
	err := v.login.EndSession(v.r.Context(), v.field("id"))
	if err == nil {
		v.redirect("/?notice=session")
	}
	return err
}

func (v *visit) download() error {
	config, err := v.login.Kubeconfig(v.r.Context(), "downloaded "+v.device())
	if err != nil {
		return err
	}
	// A file name has at most 255 bytes, and a username up to 253.
	name := v.login.User().Name
	name = name[:min(len(name), 64)] + ".kubeconfig"
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = v.w.Write(config)
	return nil
}

func (v *visit) signOut() error {
	err := v.login.SignOut(v.r.Context())
	if err == nil {
		v.setCookie("")
		v.redirect("/login?notice=out")
	}
	return err
}

func (v *visit) showProblem(problem error) { render(v, "problem", problem, struct{}{}) }

func (v *visit) showSignIn(problem error) {
	render(v, "signin", problem, signInView{Info: v.Service.Info(), User: v.field("user")})
}

func (v *visit) showInvite(problem error) error {
	invitation, err := v.Service.Invitation(v.r.Context(), v.caller, v.r.PathValue("token"))
	if err != nil {
		return err
	}
	// After a slip in the form, the key that is already in the phone must still be the one.
	if seed := v.field("seed"); authenticator.ValidSeed(seed) {
		invitation.Seed = seed
	}
	view, err := newInviteView(v.URL, invitation)
	if err == nil {
		render(v, "invite", problem, view)
	}
	return err
}

func (v *visit) showInviteAgain(problem error) {
	if v.showInvite(problem) != nil {
		v.showProblem(problem)
	}
}

func (v *visit) showAccount(problem error) error {
	claims, err := v.login.Claims(v.r.Context())
	if err != nil {
		return err
	}
	sessions, err := v.login.Sessions(v.r.Context())
	if err == nil {
		render(v, "account", problem, accountView{Login: v.login, Claims: claims, Sessions: sessions, PasswordOpen: v.r.URL.Path == "/password"})
	}
	return err
}
