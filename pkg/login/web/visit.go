package web

import (
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

// The prefix makes browsers refuse a cookie of such a name from plain HTTP or from a sibling domain.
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

// page routes a page, refuses a form from another site, and audits. Either do answers, or it returns an
// error for again to draw the page with. If again is nil or fails, the error gets a page of its own.
func (h *handler) page(pattern, event string, do func(*visit) error, again func(*visit, error) error) {
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		caller, err := h.admit(r, session.OriginBrowser)
		if err == nil {
			err = readForm(r)
		}
		v := &visit{handler: h, w: w, r: r, caller: caller}
		if err != nil {
			caller.Audit(r.Context(), event, err)
			v.showProblem(err)
			return
		}
		h.repeats.serve(v, func() error {
			err := do(v)
			caller.Audit(v.r.Context(), event, err)
			if err != nil && (again == nil || again(v, err) != nil) {
				v.showProblem(err)
			}
			return err
		})
	})
}

// sessionPage is page for someone who is signed in. Anyone else signs in first, and then comes back.
func (h *handler) sessionPage(pattern, event string, do func(*visit) error, again func(*visit, error) error) {
	h.page(pattern, event, func(v *visit) error {
		if err := v.resume(); err != nil {
			return err
		}
		return do(v)
	}, func(v *visit, err error) error {
		switch {
		case service.Public(err).Kind == protocol.Ended:
			v.sendToSignIn()
			return nil
		case v.login == nil || again == nil:
			return err
		}
		return again(v, err)
	})
}

func (v *visit) resume() (err error) {
	v.login, err = v.Service.Resume(v.r.Context(), v.caller, v.cookie(cookieName))
	return err
}

func (v *visit) signedIn() bool { return v.cookie(cookieName) != "" && v.resume() == nil }

func (v *visit) sendToSignIn() {
	query := url.Values{}
	// Without a cookie none is cleared: a link from another site arrives without one that is still good.
	if v.cookie(cookieName) != "" {
		v.setTicket("")
		query.Set("notice", "ended")
	}
	if v.r.Method == http.MethodPost {
		query.Set("notice", "undone")
	}
	if _, route := v.mux.Handler(&http.Request{Method: http.MethodGet, URL: v.r.URL}); route != "/" && v.r.URL.Path != "/" {
		query.Set("next", v.r.URL.RequestURI())
	}
	v.redirect((&url.URL{Path: "/login", RawQuery: query.Encode()}).String())
}

// ownPath admits nothing that a browser could take for another site's address.
var ownPath = regexp.MustCompile(`^/([a-z][-a-z0-9/_.]*)?(\?[-\w%&=.~+:/@,]*)?$`)

// next returns where to go after signing in.
func (v *visit) next() string {
	if next := v.r.Form.Get("next"); len(next) < 1024 && ownPath.MatchString(next) {
		return next
	}
	return "/"
}

func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setTicket sets the cookie that lasts until the browser closes, or clears it.
func (v *visit) setTicket(ticket string) { v.setCookie(cookieName, ticket, http.SameSiteStrictMode, 0) }

// remember sets, or clears, a cookie that also comes back with a link from another site.
func (v *visit) remember(name, value string, lifetime time.Duration) {
	v.setCookie(name, value, http.SameSiteLaxMode, lifetime)
}

func (v *visit) setCookie(name, value string, sameSite http.SameSite, lifetime time.Duration) {
	cookie := &http.Cookie{Name: name, Value: value, Path: "/", Secure: true, HttpOnly: true, SameSite: sameSite, MaxAge: int(lifetime.Seconds())}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
}

func (v *visit) redirect(path string) { http.Redirect(v.w, v.r, path, http.StatusSeeOther) }

// onward sends the browser on by a page, where a redirect will not do. The policy lets no form lead to
// another site, and a redirect that began at another site would not bring the session's cookie.
func (v *visit) onward(address string) {
	v.w.Header().Set("Refresh", "0; url="+address)
	render(v, "onward", nil, address)
}

// enter gives the browser a new session, if there is one, and sends it on.
func (v *visit) enter(login *service.Login, err error, path string) error {
	if err == nil {
		v.setTicket(login.Ticket())
		v.redirect(path)
	}
	return err
}

func (v *visit) showProblem(problem error) { render(v, "problem", problem, struct{}{}) }
