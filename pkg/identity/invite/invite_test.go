package invite_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/logintest"
)

func TestFirstInvite(t *testing.T) {
	c, now := logintest.New(t), time.Now().Truncate(time.Second)
	user := c.AddUser(strings.Repeat("a", 253), adminv1.UserSpec{})
	issuer, err := invite.NewIssuer(t.Context(), c.Core, logintest.Directory)
	logintest.Must(t, err)
	c.Core.ClearActions()
	made, err := issuer.Invite(t.Context(), user, invite.KeepPending, now)
	logintest.Must(t, err)
	if requests := c.Core.Actions(); len(requests) != 1 {
		t.Errorf("want one request, have %v", requests)
	}
	secret, under := strings.CutPrefix(made.Link, logintest.URL+"/invite/"+string(user.UID)+".")
	if !under || !made.Expires.Equal(now.Add(72*time.Hour)) {
		t.Errorf("have %+v", made)
	}
	if stored := c.Secrets(credential.KindInvite); len(stored) != 1 || strings.Contains(fmt.Sprintf("%s %v", stored[0].Data, stored[0].ObjectMeta), secret) {
		t.Errorf("want one Secret without the token, have %v", stored)
	}
}

func TestModes(t *testing.T) {
	now := time.Now()
	pending := credential.State{InviteHash: []byte("old"), InviteExpires: now.Add(time.Hour)}
	expired := credential.State{InviteHash: []byte("old"), InviteExpires: now.Add(-time.Hour)}
	enrolled := credential.State{PasswordHash: "hash", Seed: "seed", Failures: 9, LastFailure: now}
	for name, test := range map[string]struct {
		stored credential.State
		active bool
		mode   invite.Mode
		want   error
	}{
		"a sent link is kept":         {pending, true, invite.KeepPending, invite.ErrPending},
		"an expired link is replaced": {expired, true, invite.KeepPending, nil},
		"a sent link is replaced":     {pending, true, invite.ReplacePending, nil},
		"a password is kept":          {enrolled, true, invite.ReplacePending, invite.ErrEnrolled},
		"a lone seed is kept":         {credential.State{Seed: "seed"}, true, invite.KeepPending, invite.ErrEnrolled},
		"a password is reset":         {enrolled, true, invite.Reset, nil},
		"suspended":                   {expired, false, invite.ReplacePending, invite.ErrInactive},
		"suspended and reset":         {enrolled, false, invite.Reset, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := logintest.New(t)
			user, store := c.AddUser("alice", adminv1.UserSpec{IsActive: ptr.To(test.active)}), credential.Store{Core: c.Core}
			logintest.Must(t, store.Put(t.Context(), user, &credential.Credential{State: test.stored}))
			issuer, err := invite.NewIssuer(t.Context(), c.Core, logintest.Directory)
			logintest.Must(t, err)
			made, err := issuer.Invite(t.Context(), user, test.mode, now)
			if !errors.Is(err, test.want) {
				t.Fatalf("have %v, want %v", err, test.want)
			}
			after, err := store.Get(t.Context(), user.Namespace, user.UID)
			logintest.Must(t, err)
			token := invite.Token(strings.TrimPrefix(made.Link, logintest.URL+invite.Path))
			if test.want == nil && (!token.Opens(after.State, now) || after.Enrolled() || after.Failures > 0) ||
				test.want != nil && (after.Seed != test.stored.Seed || string(after.InviteHash) != string(test.stored.InviteHash)) {
				t.Errorf("stored %+v", after.State)
			}
		})
	}
}

func TestNeverAdopts(t *testing.T) {
	c := logintest.New(t)
	user := c.AddUser("alice", adminv1.UserSpec{})
	_, err := c.Core.Secrets(user.Namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: credential.SecretName(user.UID)}}, metav1.CreateOptions{})
	logintest.Must(t, err)
	issuer, err := invite.NewIssuer(t.Context(), c.Core, logintest.Directory)
	logintest.Must(t, err)
	if _, err := issuer.Invite(t.Context(), user, invite.Reset, time.Now()); !errors.Is(err, credential.ErrUnusable) || len(c.Secrets(credential.KindInvite)) > 0 {
		t.Errorf("have %v", err)
	}
}

func TestNoService(t *testing.T) {
	if _, err := invite.NewIssuer(t.Context(), logintest.New(t).Core, "tenant"); !errors.Is(err, invite.ErrNoService) {
		t.Errorf("have %v", err)
	}
}

func TestServiceURL(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://Login.Example.com:443/": "https://login.example.com",
		"https://127.0.0.1:8443":         "https://127.0.0.1:8443",
		"https://[::1]:8443":             "https://[::1]:8443",
		"http://login.example.com":       "",
		"https://example.com/roster":     "",
		"https://me:pw@example.com":      "",
		"https://example.com?x":          "",
		"https://a;b$(c)":                "",
		"https://":                       "",
		"":                               "",
	} {
		if got, err := invite.ServiceURL(text); got != want || (err == nil) != (want != "") {
			t.Errorf("ServiceURL(%q) = %q, %v", text, got, err)
		}
	}
}

func FuzzServiceURL(f *testing.F) {
	f.Add("https://Login.example.com:443/")
	f.Add("https://a:443:443")
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := invite.ServiceURL(text); err == nil {
			if second, _ := invite.ServiceURL(first); second != first {
				t.Errorf("%q became %q, then %q", text, first, second)
			}
		}
	})
}

func FuzzToken(f *testing.F) {
	f.Add("0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d.EXAMPLEEXAMPLEEXAMPLE23456")
	f.Add("../x.y")
	f.Fuzz(func(t *testing.T, text string) {
		token := invite.Token(text)
		if strings.Trim(string(token.User()), "0123456789abcdef-") != "" || token.Opens(credential.State{InviteExpires: time.Now().Add(time.Hour)}, time.Now()) {
			t.Errorf("%q names %q, or opens an empty credential", text, token.User())
		}
	})
}
