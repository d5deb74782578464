package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

//go:embed assets
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"when":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
	"where":     where,
	"spaced":    authenticator.Spaced,
	"minLength": func() int { return password.MinLength },
}).ParseFS(assets, "assets/*.html"))

// notices are chosen by key, so a link cannot put words on the page.
var notices = map[string]string{
	"welcome":  "Your account is ready.",
	"password": "Your password has changed, and your other sessions have ended.",
	"session":  "The session has ended.",
	"ended":    "Your session has ended. Sign in again.",
	"out":      "You have signed out.",
}

type page[View any] struct {
	URL, Host       string
	Notice, Problem string
	View            View
}

type signInView struct {
	protocol.Info
	User string
}

type inviteView struct {
	protocol.Invitation
	URI template.URL
	// QRPath is an SVG path in a square of side QRSize.
	QRPath string
	QRSize int
}

type accountView struct {
	Login        *service.Login
	Claims       []access.Claim
	Sessions     []*session.Session
	PasswordOpen bool
}

func newInviteView(serviceURL string, invitation protocol.Invitation) (inviteView, error) {
	uri := authenticator.URI(serviceURL, invitation.User, invitation.Seed)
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
	return inviteView{Invitation: invitation, URI: template.URL(uri), QRPath: path.String(), QRSize: len(rows)}, err
}

func render[View any](v *visit, name string, problem error, view View) {
	status := http.StatusOK
	data := page[View]{URL: v.URL, Host: strings.TrimPrefix(v.URL, "https://"), Notice: notices[v.r.URL.Query().Get("notice")], View: view}
	if problem != nil {
		public := service.Public(problem)
		status, data.Problem = statuses[public.Kind], strings.ToUpper(public.Message[:1])+public.Message[1:]+"."
	}
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, name+".html", data); err != nil {
		klog.FromContext(v.r.Context()).Error(err, "Rendering a page", "page", name)
		http.Error(v.w, "The page could not be drawn.", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w)
}

// where says in words where a grant applies.
func where(grant *adminv1.Grant) string {
	switch {
	case grant.ClusterWide:
		return "the whole cluster"
	case grant.NamespaceSelector == nil:
		return strings.Join(grant.Namespaces, ", ")
	}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(grant.NamespaceSelector.MatchLabels)) {
		terms = append(terms, fmt.Sprintf("%s=%s", key, grant.NamespaceSelector.MatchLabels[key]))
	}
	for _, term := range grant.NamespaceSelector.MatchExpressions {
		terms = append(terms, strings.TrimSuffix(fmt.Sprintf("%s %s %s", term.Key, term.Operator, term.Values), " []"))
	}
	return "namespaces labelled " + strings.Join(terms, ", ")
}
