package web

import (
	"bytes"
	"crypto/rand"
	"embed"
	"html/template"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

//go:embed assets
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"spaced":    authenticator.Spaced,
	"sentence":  sentence,
	"minLength": func() int { return password.MinLength },
}).ParseFS(assets, "assets/*.html"))

// notices and warnings are chosen by key, so a link cannot put words on the page.
var (
	notices = map[string]string{
		"welcome":  "Your account is ready.",
		"password": "Your password has changed, and your other sessions have ended.",
		"passkey":  "Your passkey is added.",
		"removed":  "It is removed, and the sessions that began with it have ended.",
		"session":  "The session has ended.",
		"out":      "You have signed out.",
	}
	warnings = map[string]string{
		"ended":  "This browser is no longer signed in. Sign in again.",
		"undone": "Nothing was done, because this browser was no longer signed in. Sign in, and try again.",
	}
)

func (h *handler) routeAssets() {
	for _, name := range []string{"style.css", "icon.svg", "page.js"} {
		h.mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	h.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		(&visit{handler: h, w: w, r: r}).showProblem(service.Refuse(protocol.NotFound, "NoPage", "there is no such page"))
	})
}

// link is an entry of the navigation.
type link struct {
	Path, Label string
	// Shown, unless it is nil, says whether this person gets the link.
	Shown func(*visit) bool
}

type page[View any] struct {
	URL, Host, Path string
	Links           []link
	// Problem is set only if no form on the page shows it.
	Notice, Warning, Problem string
	View                     View

	// sent is the form that the request came from, with what went wrong, until the page has drawn it.
	sent formView
}

type formView struct{ ID, Once, Problem string }

// Form returns what the template "form" needs. The id tells the page's forms apart.
func (p *page[View]) Form(id string) formView {
	form := formView{ID: id, Once: rand.Text()}
	if id == p.sent.ID {
		form.Problem, p.sent = p.sent.Problem, formView{}
	}
	return form
}

func render[View any](v *visit, name string, problem error, view View) {
	status := http.StatusOK
	data := &page[View]{URL: v.URL, Host: strings.TrimPrefix(v.URL, "https://"), Path: v.r.URL.Path, View: view}
	if problem != nil {
		public := service.Public(problem)
		status, data.sent = statuses[public.Kind], formView{ID: v.field("form"), Problem: sentence(public.Message)}
	} else {
		key := v.r.URL.Query().Get("notice")
		data.Notice, data.Warning = notices[key], warnings[key]
	}
	for _, entry := range v.links {
		if v.login != nil && (entry.Shown == nil || entry.Shown(v)) {
			data.Links = append(data.Links, entry)
		}
	}

	var body bytes.Buffer
	err := templates.ExecuteTemplate(&body, name+".html", data)
	if data.Problem = data.sent.Problem; err == nil && data.Problem != "" {
		// Its form is not on the page, so the problem goes at the top.
		body.Reset()
		err = templates.ExecuteTemplate(&body, name+".html", data)
	}
	if err != nil {
		klog.FromContext(v.r.Context()).Error(err, "Rendering a page", "page", name)
		http.Error(v.w, "The page could not be drawn.", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w)
}

// sentence turns a message, which is written for a terminal, into one for a page.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:] + "."
}
