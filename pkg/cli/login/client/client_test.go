package client

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

var (
	must  = logintest.Must
	start = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
)

// serve returns a profile, with a session but no token yet, for a service that answers as handle does.
func serve(t *testing.T, handle http.HandlerFunc) (Profile, *Client) {
	server := httptest.NewUnstartedServer(handle)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	p := Profile{URL: server.URL, User: strings.Repeat("a", 253), CAFile: filepath.Join(t.TempDir(), "ca.crt"), CacheDir: t.TempDir(), Now: func() time.Time { return start }}
	must(t, os.WriteFile(p.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, os.Chmod(p.CacheDir, 0o755))
	client, err := p.Client()
	must(t, err)
	must(t, p.Save(t.Context(), client, protocol.Session{Ticket: "id.secret"}))
	return p, client
}

func (p Profile) after(d time.Duration) Profile {
	p.Now = func() time.Time { return start.Add(d) }
	return p
}

func TestNothingGoesToAnUnverifiedServer(t *testing.T) {
	p, _ := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") })
	p.CAFile = ""
	if _, err := p.Token(t.Context()); err == nil || !strings.Contains(err.Error(), "--certificate-authority") {
		t.Errorf("have %v", err)
	}
	if _, err := New(strings.Replace(p.URL, "https", "http", 1), ""); err == nil {
		t.Error("plain HTTP is accepted")
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		_, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Errorf("followed a %d", status)
			}
			http.Redirect(w, r, "/elsewhere", status)
		})
		if _, err := client.SignIn(t.Context(), protocol.SignIn{Password: "secret"}); err == nil || !strings.Contains(err.Error(), "redirect") {
			t.Errorf("%d: %v", status, err)
		}
	}
}

func TestRenewal(t *testing.T) {
	var renewals atomic.Int32
	var failure atomic.Value
	p, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, failing := failure.Load().(string); failing || r.Header.Get("Authorization") != "Bearer id.secret" {
			http.Error(w, body, http.StatusUnauthorized)
			return
		}
		_ = json.NewEncoder(w).Encode(protocol.Token{Token: fmt.Sprint("token-", renewals.Add(1)), ExpiresInSeconds: 900})
	})
	expect := func(at time.Duration, want string) {
		t.Helper()
		if entry, err := p.after(at).Token(t.Context()); entry.Token != want || (err == nil) != (want != "") {
			t.Errorf("at %s: have %q, %v; want %q", at, entry.Token, err, want)
		}
	}
	var runs sync.WaitGroup
	for range 20 {
		runs.Go(func() { expect(0, "token-1") })
	}
	runs.Wait()
	expect(12*time.Minute, "token-1")
	expect(14*time.Minute, "token-2")

	// A proxy's refusal is not the service's: the token is used up, and the session kept.
	failure.Store("<html>Authorization Required</html>")
	expect(28*time.Minute, "token-2")
	expect(29*time.Minute, "")
	_, err := p.Cached()
	must(t, err)

	failure.Store(`{"kind":"Ended","message":"your session has ended"}`)
	expect(28*time.Minute, "")
	if _, err := p.Cached(); !errors.Is(err, ErrNoSession) {
		t.Errorf("an ended session is still cached: %v", err)
	}
}

func TestRecheck(t *testing.T) {
	var renewals atomic.Int32
	p, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(protocol.Token{Token: fmt.Sprint("token-", renewals.Add(1)), ExpiresInSeconds: 900})
	})
	file, err := p.Cache()
	must(t, err)
	if file.AskedAgain(1) || file.AskedAgain(2) || !file.AskedAgain(2) {
		t.Error("only the same process asks again")
	}
	for i, step := range []struct {
		age  time.Duration
		want string
	}{{0, "token-1"}, {-time.Hour, "token-1"}, {time.Hour, "token-2"}} {
		must(t, os.Chtimes(file.Path, time.Time{}, time.Now().Add(-step.age)))
		if entry, err := p.Recheck(t.Context()); err != nil || entry.Token != step.want {
			t.Errorf("step %d: have %q, %v; want %q", i, entry.Token, err, step.want)
		}
	}
}

func TestASessionIsChecked(t *testing.T) {
	for name, spoil := range map[string]func(*protocol.Session){
		"":                nil,
		"plain HTTP":      func(s *protocol.Session) { s.Cluster.Server = "http://api.example.com" },
		"an active URL":   func(s *protocol.Session) { s.Cluster.Server += "/\x1b[2J" },
		"an encoded host": func(s *protocol.Session) { s.Cluster.Server += "%C2%9B" },
		"a server name":   func(s *protocol.Session) { s.Cluster.TLSServerName = "\x1b[2J" },
		"another's name":  func(s *protocol.Session) { s.User = "alice@login.example.com" },
		"a namespace":     func(s *protocol.Session) { s.DefaultNamespace = "$(id)" },
		"no ticket":       func(s *protocol.Session) { s.Ticket = "" },
	} {
		session := protocol.Session{Ticket: "id.secret", User: "alice", DefaultNamespace: "dev"}
		if session.Cluster.Server = "https://api.example.com"; spoil != nil {
			spoil(&session)
		}
		body, err := json.Marshal(session)
		must(t, err)
		client := &Client{url: logintest.URL, http: &http.Client{Transport: answer{http.StatusOK, string(body)}}}
		if _, err := client.SignIn(t.Context(), protocol.SignIn{}); (err == nil) != (spoil == nil) {
			t.Errorf("%q: have %v", name, err)
		}
	}
}

func TestCacheIsPrivate(t *testing.T) {
	p, _ := serve(t, nil)
	files, err := filepath.Glob(filepath.Join(p.CacheDir, "*"))
	if err != nil || len(files) != 2 {
		t.Fatalf("want an entry and its lock, have %v, %v", files, err)
	}
	for _, path := range append(files, p.CacheDir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestSignOutErasesEvenIfTheServiceIsDown(t *testing.T) {
	p, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	if err := p.SignOut(t.Context()); err == nil || !strings.Contains(err.Error(), "has not ended") {
		t.Errorf("have %v", err)
	}
	if _, err := p.Cached(); !errors.Is(err, ErrNoSession) {
		t.Errorf("have %v", err)
	}
}

func TestStoredFormat(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	entry, err := Profile{URL: "https://login.example.com", User: "alice", CacheDir: dir}.after(0).Token(t.Context())
	if want := (cache.Entry{Ticket: "examplesessn.EXAMPLEEXAMPLEEXAMPLE23456", Token: "example-token", TokenExpires: start.Add(15 * time.Minute)}); err != nil || entry != want {
		t.Errorf("have %+v, %v", entry, err)
	}
}

func FuzzCache(f *testing.F) {
	f.Add([]byte(`{"ticket":"a.b","token":"t","tokenExpiresAt":"2030-01-01T09:15:00Z"}`))
	f.Add([]byte(`{"ticket":"a.b","tok`))
	file, err := cache.Open(f.TempDir(), "https://login.example.com", "alice")
	must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(file.Path, data, 0o600))
		must(t, file.Update(t.Context(), func(entry *cache.Entry) error {
			*entry = cache.Entry{Ticket: "new"}
			return nil
		}))
		if entry, err := file.Read(); err != nil || entry != (cache.Entry{Ticket: "new"}) {
			t.Errorf("a login did not repair the cache: %+v, %v", entry, err)
		}
	})
}

type answer struct {
	status int
	body   string
}

func (a answer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: a.status, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func FuzzAnswer(f *testing.F) {
	f.Add(200, `{"token":"t","expiresInSeconds":900}`)
	f.Add(200, `{"status":"ok"}`)
	f.Add(401, `{"kind":"Ended","message":"m"}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		client := &Client{url: "https://login.example.com", http: &http.Client{Transport: answer{status, body}}}
		token, err := client.Token(context.Background(), "ticket")
		if err == nil && (status != http.StatusOK || token.Token == "") || err != nil && err.Error() == "" {
			t.Errorf("have %+v, %v", token, err)
		}
	})
}

func TestAHungServiceIsWaitedForOnce(t *testing.T) {
	var requests atomic.Int32
	p, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			_, _ = io.ReadAll(r.Body)
			<-r.Context().Done()
			return
		}
		_ = json.NewEncoder(w).Encode(protocol.Token{Token: fmt.Sprint("token-", requests.Load()), ExpiresInSeconds: 900})
	})
	for _, step := range []struct {
		at   time.Duration
		want string
	}{{0, "token-1"}, {14 * time.Minute, "token-1"}, {14 * time.Minute, "token-1"}, {15 * time.Minute, "token-3"}} {
		if entry, err := p.after(step.at).Token(t.Context()); err != nil || entry.Token != step.want {
			t.Errorf("at %s: have %q, %v; want %q", step.at, entry.Token, err, step.want)
		}
	}
}

func TestAnAbandonedSignInIsNotRepeatedByThoseWhoWaited(t *testing.T) {
	p, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	must(t, p.SignOut(t.Context()))
	p.Browser = true
	var opened atomic.Int32
	var runs sync.WaitGroup
	for range 10 {
		runs.Go(func() {
			if p.SignInOnce(t.Context(), func() error { opened.Add(1); return errors.New("cancelled") }) == nil {
				t.Error("a run has a session")
			}
		})
	}
	if runs.Wait(); opened.Load() != 1 {
		t.Errorf("%d browsers opened", opened.Load())
	}
}
