package web

import (
	"mime"
	"net/http"
	"slices"

	wire "github.com/go-webauthn/webauthn/protocol"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (h *handler) routeAccount() {
	h.links = append(h.links, link{Path: "/", Label: "Account"})
	again := (*visit).showAccount
	h.sessionPage("GET /{$}", "ViewAccount", func(v *visit) error { return v.showAccount(nil) }, nil)
	h.sessionPage("POST /password", "ChangePassword", (*visit).changePassword, again)
	h.sessionPage("POST /passkeys", "AddPasskey", (*visit).addPasskey, again)
	h.sessionPage("POST /ways/remove", "RemoveWay", (*visit).removeWay, again)
	h.sessionPage("POST /sessions/end", "EndSession", (*visit).endSession, again)
	h.sessionPage("POST /kubeconfig", "DownloadKubeconfig", (*visit).download, again)
	passkeyOptions(h, "/passkeys/options", func(v *visit) (*wire.CredentialCreation, error) {
		if err := v.resume(); err != nil {
			return nil, err
		}
		return v.login.PasskeyCreation()
	})
	if len(h.CA) > 0 {
		h.mux.HandleFunc("GET /"+caFileName, func(w http.ResponseWriter, _ *http.Request) { attach(w, caFileName, h.CA) })
	}
}

const caFileName = "roster-ca.crt"

type accountView struct {
	Login    *service.Login
	Access   accessView
	Ways     []service.Way
	Sessions []sessionView
	// Password is the person's, or nil.
	Password     *service.Way
	PasswordOpen bool
	// Changeable means that the person has passkeys or links to remove, or may add one.
	Changeable  bool
	PasskeyName string

	FileName, PluginURL, CAFile string
}

type sessionView struct {
	*session.Session
	Kind, With string
}

var sessionKinds = map[session.Origin]string{
	session.OriginBrowser: "Browser", session.OriginLogin: "Terminal", session.OriginKubeconfig: "Kubeconfig file",
	session.OriginBot: "Kubeconfig Secret", session.OriginWorkload: "Job",
}

func (v *visit) showAccount(problem error) error {
	claims, err := v.login.Claims(v.r.Context())
	if err != nil {
		return err
	}
	sessions, err := v.login.Sessions(v.r.Context())
	if err != nil {
		return err
	}
	members, err := v.login.Members(v.r.Context())
	if err != nil {
		return err
	}
	view := accountView{
		Login: v.login, Access: newAccessView(v.login.User(), claims), Ways: v.login.Ways(), PasswordOpen: v.r.URL.Path == "/password",
		PasskeyName: browserName(v.r.UserAgent()), FileName: v.fileName(), PluginURL: v.PluginURL,
	}
	view.Access.addMembers(members)
	view.Changeable = v.login.MayAddPasskey() || slices.ContainsFunc(view.Ways, service.Way.Removable)
	if len(v.CA) > 0 {
		view.CAFile = caFileName
	}
	for _, way := range view.Ways {
		if way.Kind == service.WayPassword {
			view.Password = &way
		}
	}
	for _, found := range sessions {
		view.Sessions = append(view.Sessions, sessionView{Session: found, Kind: sessionKinds[found.Origin], With: v.login.BegunWith(found)})
	}
	render(v, "account", problem, view)
	return nil
}

func (v *visit) changePassword() error {
	chosen, err := v.newPassword()
	if err != nil {
		return err
	}
	login, err := v.login.ChangePassword(v.r.Context(), protocol.PasswordChange{Password: v.field("password"), Code: v.field("code"), NewPassword: chosen})
	return v.enter(login, err, "/?notice=password")
}

func (v *visit) addPasskey() error {
	err := v.login.AddPasskey(v.r.Context(), v.field("passkey"), v.field("name"))
	if err == nil {
		v.redirect("/?notice=passkey")
	}
	return err
}

func (v *visit) removeWay() error {
	switch err := v.login.RemoveWay(v.r.Context(), v.field("id")); {
	case err != nil:
		return err
	case v.field("id") == v.login.Session().Way:
		v.setTicket("")
		v.redirect("/login?notice=removed")
	default:
		v.redirect("/?notice=removed")
	}
	return nil
}

func (v *visit) endSession() error {
	err := v.login.EndSession(v.r.Context(), v.field("id"))
	if err == nil {
		v.redirect("/?notice=session")
	}
	return err
}

// fileName fits in 255 bytes, though a username may have 253.
func (v *visit) fileName() string {
	name := v.login.User().Name
	return name[:min(len(name), 64)] + ".kubeconfig"
}

func (v *visit) download() error {
	config, err := v.login.Kubeconfig(v.r.Context(), v.device())
	if err == nil {
		attach(v.w, v.fileName(), config)
	}
	return err
}

func attach(w http.ResponseWriter, name string, content []byte) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(content)
}
