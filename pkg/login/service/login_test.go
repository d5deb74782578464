package service_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func TestLifetimes(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		if left := time.Until(login.Session().Expires).Round(time.Hour); left != 12*time.Hour {
			t.Errorf("the session lasts %s", left)
		}
		if token, err := login.Token(t.Context()); err != nil || token.ExpiresInSeconds != 900 {
			t.Errorf("the token lasts %d s, %v", token.ExpiresInSeconds, err)
		}
		time.Sleep(time.Until(login.Session().Expires) - time.Minute)
		if token, err := login.Token(t.Context()); err != nil || token.ExpiresInSeconds != 60 {
			t.Errorf("the last token lasts %d s, %v", token.ExpiresInSeconds, err)
		}
	})
}

// No controller runs here, so nothing but the renewal's own checks can end these sessions.
func TestEveryRenewalChecksTheLiveUser(t *testing.T) {
	for reason, change := range map[string][]func(*fixture, *adminv1.User){
		"Inactive": {
			func(f *fixture, u *adminv1.User) { u.Spec.IsActive = ptr.To(false); f.update(u) },
			func(f *fixture, u *adminv1.User) { u.DeletionTimestamp = ptr.To(metav1.Now()); f.update(u) },
		},
		"Expired": {func(f *fixture, u *adminv1.User) { u.Spec.ExpiresAt = ptr.To(metav1.Now()); f.update(u) }},
		"UnknownUser": {func(f *fixture, u *adminv1.User) {
			must(f.t, f.Admin.Users(u.Namespace).Delete(f.t.Context(), u.Name, metav1.DeleteOptions{}))
		}},
		"NoServiceAccount": {func(f *fixture, u *adminv1.User) { u.UID = "another"; f.update(u) }},
		"NoPassword":       {func(f *fixture, u *adminv1.User) { f.AddUser(u.Name, u.Spec) }},
		"SessionExpired": {
			func(f *fixture, u *adminv1.User) { f.ReplaceAccount(u) },
			func(*fixture, *adminv1.User) { time.Sleep(12 * time.Hour) },
		},
	} {
		for _, change := range change {
			t.Run(reason, func(t *testing.T) {
				run(t, func(t *testing.T, f *fixture) {
					user, login := f.enrol("alice", adminv1.UserSpec{})
					must(t, f.renew(login))
					change(f, user)
					expect(t, f.renew(login), reason)
					f.expectSessions(0)
				})
			})
		}
	}
}

func TestTickets(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		id, secret, _ := strings.Cut(login.Ticket(), ".")
		if stored := f.Secrets(session.Kind)[0]; strings.Contains(fmt.Sprintf("%s %v", stored.Data, stored.ObjectMeta), secret) {
			t.Error("the refresh secret is stored")
		}
		_, err := login.Kubeconfig(t.Context(), "")
		must(t, err)
		sessions, err := login.Sessions(t.Context())
		must(t, err)
		for _, s := range sessions {
			for _, ticket := range []string{s.ID, s.ID + ".", s.ID + "." + strings.ToLower(secret), s.ID + "." + string(s.RefreshHash)} {
				_, err := f.service.Resume(t.Context(), f.caller(), ticket)
				expect(t, err, "WrongTicket")
			}
		}
		_, err = f.service.Resume(t.Context(), &service.Caller{Origin: session.OriginBrowser}, id+"."+secret)
		expect(t, err, "WrongTicket")
		must(t, f.renew(login))
	})
}

func TestAnOutageEndsNoSession(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		_, err := f.failing("get").Resume(t.Context(), f.caller(), login.Ticket())
		if public := service.Public(err); public.Kind != protocol.Unavailable || strings.Contains(public.Message, "etcd") {
			t.Errorf("have %+v", public)
		}
		must(t, f.renew(login))
	})
}

func TestChangePassword(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, bob := f.enrol("bob", adminv1.UserSpec{})
		_, other := f.enrol("alice", adminv1.UserSpec{})
		login := f.try(f.service, right, f.code(), "")
		_, err := login.Kubeconfig(t.Context(), "")
		must(t, err)
		time.Sleep(step)
		for reason, request := range map[string]protocol.PasswordChange{
			"WrongPassword": {Password: wrong, Code: f.code(), NewPassword: wrong},
			"WrongCode":     {Password: right, NewPassword: wrong},
			"WeakPassword":  {Password: right, Code: f.code(), NewPassword: "short"},
		} {
			_, err := login.ChangePassword(t.Context(), request)
			expect(t, err, reason)
		}
		f.expectSessions(4)

		next, err := login.ChangePassword(t.Context(), protocol.PasswordChange{Password: right, Code: f.code(), NewPassword: wrong})
		must(t, err)
		f.expectSessions(2)
		must(t, f.renew(next))
		must(t, f.renew(bob))
		expect(t, f.renew(other), "NoSession")
		expect(t, f.renew(login), "NoSession")
		time.Sleep(step)
		f.try(f.service, right, f.code(), "WrongPassword")
		f.try(f.service, wrong, f.code(), "")
	})
}

func TestSessionsDieWithThePasswordEvenIfNotDeleted(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, other := f.enrol("alice", adminv1.UserSpec{})
		login := f.try(f.failing("delete"), right, f.code(), "")
		time.Sleep(step)
		_, err := login.ChangePassword(t.Context(), protocol.PasswordChange{Password: right, Code: f.code(), NewPassword: wrong})
		expect(t, err, "SessionsRemain")
		expect(t, f.renew(other), "CredentialChanged")
	})
}

func TestNothingSlipsPastAReset(t *testing.T) {
	t.Run("a sign-in that was checked", func(t *testing.T) {
		run(t, func(_ *testing.T, f *fixture) {
			user, _ := f.enrol("alice", adminv1.UserSpec{})
			f.try(f.overtaken("update", func() { f.Invite(user, invite.Reset) }), right, f.code(), "CredentialChanged")
			f.expectSessions(0)
		})
	})
	t.Run("a sign-in that was stored", func(t *testing.T) {
		run(t, func(t *testing.T, f *fixture) {
			user, _ := f.enrol("alice", adminv1.UserSpec{})
			late := f.try(f.overtaken("create", func() {
				f.accept(f.service, f.acceptance(f.Invite(user, invite.Reset), right), "")
			}), right, f.code(), "")
			expect(t, f.renew(late), "CredentialChanged")
		})
	})
	t.Run("a download", func(t *testing.T) {
		run(t, func(t *testing.T, f *fixture) {
			user, login := f.enrol("alice", adminv1.UserSpec{})
			login, err := f.overtaken("create", func() { f.Invite(user, invite.Reset) }).Resume(t.Context(), f.caller(), login.Ticket())
			must(t, err)
			_, err = login.Kubeconfig(t.Context(), "")
			expect(t, err, "NoSession")
			f.expectSessions(0)
		})
	})
}

func TestOnlyOwnSessionsEnd(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, alice := f.enrol("alice", adminv1.UserSpec{})
		_, bob := f.enrol("bob", adminv1.UserSpec{})
		expect(t, alice.EndSession(t.Context(), bob.Session().ID), "NoSession")
		must(t, f.renew(bob))
		must(t, bob.EndSession(t.Context(), bob.Session().ID))
		expect(t, f.renew(bob), "NoSession")
	})
}

func TestDownloadsAreBounded(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		for range 30 {
			time.Sleep(time.Minute)
			_, err := login.Kubeconfig(t.Context(), "\x1b"+strings.Repeat("é", 100))
			must(t, err)
		}
		f.expectSessions(20)
		sessions, err := login.Sessions(t.Context())
		must(t, err)
		if last := sessions[19]; last.Expires.After(login.Session().Expires) || last.Device != strings.Repeat("é", 64) {
			t.Errorf("the last download is %+v", last.Details)
		}
	})
}

func TestDownloadsEndWithADeclaredPassword(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		alice, old := f.enrol("alice", f.declare(right))
		_, bob := f.enrol("bob", adminv1.UserSpec{})
		download := func(login *service.Login, device string) {
			_, err := login.Kubeconfig(t.Context(), device)
			must(t, err)
		}
		download(old, "old")
		download(bob, "bob's")
		sa, err := f.Core.ServiceAccounts(alice.Namespace).Get(t.Context(), alice.Name, metav1.GetOptions{})
		must(t, err)
		_, _, err = session.Store{Core: f.Core}.Issue(t.Context(), alice, sa, session.Details{Origin: session.OriginKubeconfig, Device: "issued"}, time.Hour, time.Now())
		must(t, err)
		expectDevices := func(want ...string) {
			t.Helper()
			time.Sleep(16 * time.Minute)
			var have []string
			for _, secret := range f.Secrets(session.Kind) {
				if s := session.FromSecret(&secret); s.Origin == session.OriginKubeconfig {
					have = append(have, s.Device)
				}
			}
			if slices.Sort(have); !slices.Equal(have, want) {
				t.Errorf("have %q, want %q", have, want)
			}
		}
		go f.service.Run(t.Context())
		go f.failing("get").Run(t.Context()) // An outage ends nothing.
		expectDevices("bob's", "issued", "old")

		f.declare(wrong)
		download(f.try(f.service, wrong, f.code(), ""), "new")
		expectDevices("bob's", "issued", "new")
	})
}
