package web

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/service"
)

const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"

// fixture is a service and a browser, on a fake clock.
type fixture struct {
	*logintest.Cluster
	t      *testing.T
	server *http.Server
	log    bytes.Buffer
	// header goes with every request, and holds the cookie.
	header http.Header
}

func run(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		c := logintest.New(t)
		test(t, &fixture{Cluster: c, t: t, server: newServer(c.Replica(nil)), header: http.Header{}})
	})
}

func newServer(settings service.Options) *http.Server {
	return NewServer(Options{Service: service.New(settings), Key: settings.Key, URL: logintest.URL, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}})
}

func (f *fixture) send(method, path, body string) *httptest.ResponseRecorder {
	ctx := klog.NewContext(f.t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&f.log))))
	request := httptest.NewRequestWithContext(ctx, method, logintest.URL+path, strings.NewReader(body))
	request.Header = f.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := httptest.NewRecorder()
	f.server.Handler.ServeHTTP(response, request)
	for _, line := range response.Header().Values("Set-Cookie") {
		set, err := http.ParseSetCookie(line)
		logintest.Must(f.t, err)
		kept := []string{set.Name + "=" + set.Value}
		for _, cookie := range (&http.Request{Header: f.header}).Cookies() {
			if cookie.Name != set.Name {
				kept = append(kept, cookie.String())
			}
		}
		f.header.Set("Cookie", strings.Join(kept, "; "))
	}
	return response
}

// expect checks a response's status, and that its body or Location has each text.
func (f *fixture) expect(response *httptest.ResponseRecorder, status int, texts ...string) *httptest.ResponseRecorder {
	f.t.Helper()
	have := response.Header().Get("Location") + response.Body.String()
	for _, text := range append(texts, "") {
		if response.Code != status || !strings.Contains(have, text) {
			f.t.Fatalf("want %d with %q, have %d:\n%s", status, text, response.Code, have)
		}
	}
	return response
}

func form(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

func (f *fixture) code() string { return logintest.Code(f.t, seed) }

// enrol signs the browser in as a new User, waits for the next code and returns the spent invite's token.
func (f *fixture) enrol(spec adminv1.UserSpec) string {
	f.t.Helper()
	token := f.Invite(f.AddUser("alice", spec), invite.KeepPending)
	f.expect(f.send("POST", invite.Path+token, form("new", logintest.Password, "again", logintest.Password, "seed", seed, "code", f.code())), 303, "/?notice=welcome")
	time.Sleep(30 * time.Second)
	return token
}

func (f *fixture) signInForm() string {
	return form("user", "alice", "password", logintest.Password, "code", f.code())
}
