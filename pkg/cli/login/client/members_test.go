package client

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kuberoster/roster/pkg/login/protocol"
)

func TestEachMemberHasItsOwnTokenAndWaitsForNoOther(t *testing.T) {
	hanging, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked protocol.MemberName
		if _ = json.NewDecoder(r.Body).Decode(&asked); asked.Name == "slow" {
			close(hanging)
			<-release
		}
		_ = json.NewEncoder(w).Encode(protocol.Token{Token: r.Header.Get("Authorization") + " for " + asked.Name, ExpiresInSeconds: 900})
	}))
	defer server.Close()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	login := Profile{URL: server.URL, User: "lena", CAFile: filepath.Join(t.TempDir(), "ca.crt"), CacheDir: t.TempDir(), Now: time.Now}
	check(os.WriteFile(login.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	service, err := login.Client()
	check(err)
	wantToken := func(member, want string) {
		t.Helper()
		profile := login
		profile.Member = member
		if entry, err := profile.Token(t.Context()); err != nil || entry.Token != want {
			t.Errorf("have %q and %v, want %q", entry.Token, err, want)
		}
	}

	check(login.Save(t.Context(), service, protocol.Session{Ticket: "first"}))
	done := make(chan struct{})
	go func() {
		defer close(done)
		wantToken("slow", "Bearer first for slow")
	}()
	<-hanging
	wantToken("prod", "Bearer first for prod")
	wantToken("", "Bearer first for ")
	close(release)
	<-done

	check(login.Save(t.Context(), service, protocol.Session{Ticket: "second"}))
	wantToken("prod", "Bearer second for prod")

	check(login.SignOut(t.Context()))
	login.Member = "prod"
	if _, err := login.Token(t.Context()); !errors.Is(err, ErrNoSession) {
		t.Errorf("after signing out: %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(login.CacheDir, "*.json")); len(left) > 0 {
		t.Errorf("signing out left %v", left)
	}
}
