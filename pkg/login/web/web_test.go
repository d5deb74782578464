package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func TestHeadersOnEveryAnswer(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for request, status := range map[string]int{
			"GET /": 303, "GET /login": 200, "GET /style.css": 200, "GET /icon.svg": 200, "GET /page.js": 200, "GET /healthz": 200, "GET /readyz": 200,
			"GET /invite/x": 404, "GET /layout.html": 404, "GET /logout": 404, "GET /kubeconfig": 404, "POST /api/v1/login": 401,
		} {
			method, path, _ := strings.Cut(request, " ")
			header := f.expect(f.send(method, path, "{}"), status).Header()
			for name, want := range map[string]string{
				"Content-Security-Policy":   "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
				"Strict-Transport-Security": "max-age=31536000",
				"Cache-Control":             "no-store",
				"X-Content-Type-Options":    "nosniff",
				"Referrer-Policy":           "strict-origin",
			} {
				if have := header.Get(name); have != want {
					t.Errorf("%s: %s is %q", request, name, have)
				}
			}
		}
	})
}

func TestCookie(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol(adminv1.UserSpec{})
		cookie := f.expect(f.send("POST", "/login", f.signInForm()), 303).Header().Get("Set-Cookie")
		match := regexp.MustCompile(`^__Host-roster=(\w+\.\w{26}); Path=/; HttpOnly; Secure; SameSite=Strict$`).FindStringSubmatch(cookie)
		if match == nil {
			t.Fatalf("the cookie is %s", cookie)
		}
		// It mints no token, either as a cookie or as a bearer.
		f.header.Set("Authorization", "Bearer "+match[1])
		f.expect(f.send("POST", protocol.PathToken, "{}"), 401)

		time.Sleep(59 * time.Minute)
		f.expect(f.send("GET", "/", ""), 200)
		time.Sleep(time.Minute)
		f.expect(f.send("GET", "/", ""), 303, "/login?notice=ended")
	})
}

func TestSignOutEndsTheSessionItself(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.enrol(adminv1.UserSpec{})
		copied := f.header.Clone()
		f.expect(f.send("POST", "/logout", ""), 303, "notice=out")
		f.header = copied
		f.expect(f.send("GET", "/", ""), 303, "notice=ended")
	})
}

var posts = []string{
	"/login", "/invite/x", "/password", "/sessions/end", "/kubeconfig", "/logout", "/passkeys", "/ways/remove", protocol.PathTerminal,
	protocol.PathRedeem, protocol.PathJob, protocol.PathDescribe,
	protocol.PathInvitation, protocol.PathAccept, protocol.PathSignIn, protocol.PathToken, protocol.PathPassword, protocol.PathSignOut,
}

func TestCrossOrigin(t *testing.T) {
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example.com"}, {"Origin", "null"}} {
		run(t, func(_ *testing.T, f *fixture) {
			f.enrol(adminv1.UserSpec{})
			f.header.Set(header[0], header[1])
			for _, path := range posts {
				f.expect(f.send("POST", path, f.signInForm()), 403, "another site")
			}
			f.expect(f.send("GET", "/", ""), 200)
		})
	}
}

func TestBodyLimit(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		for _, path := range posts {
			f.expect(f.send("POST", path, strings.Repeat("a", 16<<10+1)), 413, "16 KiB")
		}
		// The longest passwords, in the longest encoding, still fit.
		f.enrol(adminv1.UserSpec{})
		longest := strings.Repeat("😀🍑😂🚀😄🌙😆🎲🐙🧭🔑🌿🥝🎈🐝🧩", 16)
		f.expect(f.send("POST", "/password", form("password", logintest.Password, "new", longest, "again", longest, "code", f.code())), 303)
		time.Sleep(30 * time.Second)
		f.expect(f.send("POST", "/password", form("password", longest, "new", longest, "again", longest, "code", f.code())), 303, "notice=password")
	})
}

func TestInvitePage(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		link := invite.Path + f.Invite(f.AddUser("alice", adminv1.UserSpec{}), invite.KeepPending)
		f.expect(f.send("HEAD", link, ""), 200)
		f.expect(f.send("GET", link, ""), 200, `href="otpauth://totp/Roster:alice@login.example.com?`, "<svg")
		f.expect(f.send("POST", link, ""), 400)
		accept := func(again string) string {
			return form("new", logintest.Password, "again", again, "seed", seed, "code", f.code())
		}
		f.expect(f.send("POST", link, accept("a slip")), 400, "The two passwords differ.", `name="seed" value="`+seed)
		f.expect(f.send("POST", link, accept(logintest.Password)), 303)
		f.expect(f.send("GET", link, ""), 303, "notice=welcome")
		f.header.Del("Cookie")
		f.expect(f.send("GET", link, ""), 404, "just sign in", "ask an administrator")
	})
}

func TestAccountPage(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		const markup = `<script>"x"</script>`
		_, err := f.Admin.Groups(logintest.Directory).Create(t.Context(), &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: adminv1.GroupSpec{Grants: []adminv1.Grant{{
			Name: "team", ClusterRole: "edit", NamespaceSelector: &adminv1.NamespaceSelector{
				MatchLabels:      map[string]adminv1.LabelValue{"team": "web"},
				MatchExpressions: []adminv1.LabelRequirement{{Key: "prod", Operator: metav1.LabelSelectorOpDoesNotExist}},
			},
		}}}}, metav1.CreateOptions{})
		logintest.Must(t, err)
		f.enrol(adminv1.UserSpec{Nickname: markup, Email: markup, Groups: []adminv1.Membership{{Name: "web"}, {Name: "missing"}}, Grants: []adminv1.Grant{
			{Name: "dev", Role: markup, Namespaces: []string{"dev", "preview-*"}, Reason: markup},
			{Name: "over", ClusterRole: "lapsed", ClusterWide: true, ExpiresAt: &metav1.Time{Time: time.Now()}},
		}})
		page := f.expect(f.send("GET", "/?notice=planted", ""), 200, "&lt;script&gt;", "dev, preview-*", "Group web, grant team", "namespaces labelled team=web, prod DoesNotExist<small>except protected").Body.String()
		for _, text := range []string{"<script>", "lapsed", "planted"} {
			if strings.Contains(page, text) {
				t.Errorf("the page has %q", text)
			}
		}
		if page := f.send("POST", "/login", form("user", `">`+markup)).Body.String(); strings.Contains(page, "<script>") {
			t.Error("the sign-in page repeats markup")
		}

		download := f.expect(f.send("POST", "/kubeconfig", ""), 200)
		config, err := clientcmd.Load(download.Body.Bytes())
		logintest.Must(t, err)
		if config.AuthInfos[config.CurrentContext].Token == "" || config.Contexts[config.CurrentContext].Namespace != "dev" ||
			download.Header().Get("Content-Disposition") != "attachment; filename=alice.kubeconfig" {
			t.Errorf("downloaded %v\n%s", download.Header(), download.Body)
		}
	})
}

func TestAudit(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.header.Set("X-Forwarded-For", "203.0.113.9")
		inviteToken := f.enrol(adminv1.UserSpec{})
		f.send("POST", "/login", form("user", "typed-my-password-here"))
		f.send("POST", "/login", form("user", "alice", "password", "a wrong guess", "code", f.code()))
		f.send("POST", protocol.PathSignIn, `{"password": unquoted-password}`)
		var login protocol.Session
		var token protocol.Token
		body := fmt.Sprintf(`{"user":"alice","password":%q,"code":%q}`, logintest.Password, f.code())
		logintest.Must(t, json.Unmarshal(f.send("POST", protocol.PathSignIn, body).Body.Bytes(), &login))
		f.header.Set("Authorization", "Bearer "+login.Ticket)
		logintest.Must(t, json.Unmarshal(f.send("POST", protocol.PathToken, "{}").Body.Bytes(), &token))
		f.send("POST", protocol.PathSignOut, "{}")
		f.send("POST", protocol.PathToken, "{}")

		log := regexp.MustCompile(`(?m)^.*"Audit" |address="192.0.2.1" `).ReplaceAllString(f.log.String(), "")
		log = regexp.MustCompile(`session="\w{12}"`).ReplaceAllString(log, "session=ID")
		if diff := cmp.Diff(`event="AcceptInvite" outcome="success" user="alice" session=ID via="browser"
event="SignIn" outcome="refused" user="" session="" via="browser" reason="UnknownUser"
event="SignIn" outcome="refused" user="alice" session="" via="browser" reason="WrongPassword"
event="SignIn" outcome="refused" user="" session="" via="login" reason="BadRequest"
event="SignIn" outcome="success" user="alice" session=ID via="login"
event="Renew" outcome="success" user="alice" session=ID via="login"
event="SignOut" outcome="success" user="alice" session=ID via="login"
event="Renew" outcome="refused" user="" session="" via="login" reason="NoSession"
`, log); diff != "" {
			t.Error(diff)
		}
		for _, secret := range []string{inviteToken, login.Ticket, token.Token, seed, logintest.Password} {
			if strings.Contains(f.log.String(), secret) {
				t.Errorf("the log has %q", secret)
			}
		}
	})
}

var proxies = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}

func TestClientAddress(t *testing.T) {
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:5", []string{"203.0.113.9"}, "192.0.2.1"},
		{"192.0.2.1:5", []string{"203.0.113.9, 10.0.0.2"}, "192.0.2.1"},
		{"10.0.0.1:5", nil, "10.0.0.1"},
		{"10.0.0.1:5", []string{"198.51.100.1, 203.0.113.9"}, "203.0.113.9"},
		{"10.0.0.1:5", []string{"198.51.100.1", "203.0.113.9:4711, 10.0.0.2"}, "203.0.113.9"},
		{"10.0.0.1:5", []string{"198.51.100.1, unknown"}, "10.0.0.1"},
		{"[::ffff:10.0.0.1]:5", []string{"[2001:db8::1]:80"}, "2001:db8::1"},
	} {
		if have := clientAddress(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}, proxies); have.String() != c.want {
			t.Errorf("%s forwarding %q: %s, want %s", c.peer, c.forwarded, have, c.want)
		}
	}
}

func FuzzClientAddress(f *testing.F) {
	f.Add("10.0.0.2, ::1%x,")
	f.Fuzz(func(t *testing.T, claimed string) {
		direct := &http.Request{RemoteAddr: "192.0.2.1:5", Header: http.Header{"X-Forwarded-For": {claimed}}}
		proxied := &http.Request{RemoteAddr: "10.0.0.1:5", Header: http.Header{"X-Forwarded-For": {claimed + ", 192.0.2.1"}}}
		if a, b := clientAddress(direct, proxies), clientAddress(proxied, proxies); a.String() != "192.0.2.1" || b != a {
			t.Errorf("the client chose its address: %s, %s", a, b)
		}
	})
}

// FuzzHandlers sends any body to every handler, as a stranger and as someone signed in. With neither
// the password nor a link, nothing may start a login, and no input may look like an outage.
func FuzzHandlers(f *testing.F) {
	for i := range posts {
		f.Add(uint8(i), `{"user":"alice","password":"x","code":"123456","token":"a.b","newPassword":"some other long password"}`, "", true)
		f.Add(uint8(i), "user=alice&password=x&new=%ff&id=..&seed=&code=1", "aaaaaaaaaaaa.x", i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, route uint8, body, ticket string, signedIn bool) {
		run(t, func(t *testing.T, f *fixture) {
			f.enrol(adminv1.UserSpec{})
			if f.header.Set("Authorization", "Bearer "+ticket); !signedIn {
				f.header.Set("Cookie", cookieName+"="+ticket)
			}
			path := posts[int(route)%len(posts)]
			response := f.send("POST", path, body)
			granted := response.Code == http.StatusOK || len(f.Secrets(session.Kind)) > 1
			if response.Code >= 500 || granted && (!signedIn || path != "/kubeconfig") || strings.Count(f.log.String(), "\n") != 2 {
				t.Errorf("%s gave %d:\n%s\n%s", path, response.Code, response.Body, &f.log)
			}
		})
	})
}
