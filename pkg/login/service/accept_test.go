package service_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (f *fixture) accept(s *service.Service, request protocol.Acceptance, want string) {
	f.t.Helper()
	_, err := s.Accept(f.t.Context(), f.caller(), request)
	expect(f.t, err, want)
}

func TestOnlySuccessSpendsAnInvite(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		token := f.Invite(f.AddUser("alice", adminv1.UserSpec{}), invite.KeepPending)
		before := f.Secrets(credential.KindInvite)[0].ResourceVersion

		first, err := f.service.Invitation(t.Context(), f.caller(), token)
		must(t, err)
		second, err := f.service.Invitation(t.Context(), f.caller(), token)
		must(t, err)
		if first.User != "alice" || first.Seed == second.Seed {
			t.Errorf("want a seed that the link does not give away, have %+v and %+v", first, second)
		}
		f.accept(f.service, f.acceptance(token, "short"), "WeakPassword")
		noCode, emptySeed := f.acceptance(token, right), f.acceptance(token, right)
		noCode.Code = ""
		f.accept(f.service, noCode, "WrongCode")
		f.seed, emptySeed.Seed = "", ""
		emptySeed.Code, f.seed = f.code(), first.Seed
		f.accept(f.service, emptySeed, "WrongCode")
		if f.Secrets(credential.KindInvite)[0].ResourceVersion != before {
			t.Error("the invite was written to")
		}

		f.accept(f.service, f.acceptance(token, right), "")
		f.accept(f.service, f.acceptance(token, wrong), "BadInvite")
		f.try(f.service, right, f.code(), "WrongCode") // Accepting used it.
	})
}

func TestDeadInvites(t *testing.T) {
	for name, test := range map[string]struct {
		spoil  func(f *fixture, user *adminv1.User, token *string)
		reason string
	}{
		"expired":   {func(*fixture, *adminv1.User, *string) { time.Sleep(72 * time.Hour) }, "BadInvite"},
		"cut short": {func(_ *fixture, _ *adminv1.User, token *string) { *token = (*token)[:50] }, "BadInvite"},
		"guessed": {func(_ *fixture, u *adminv1.User, token *string) {
			*token = string(u.UID) + "." + strings.Repeat("A", 26)
		}, "BadInvite"},
		"replaced":     {func(f *fixture, u *adminv1.User, _ *string) { f.Invite(u, invite.ReplacePending) }, "BadInvite"},
		"a namesake's": {func(f *fixture, u *adminv1.User, _ *string) { f.Invite(f.AddUser(u.Name, u.Spec), invite.KeepPending) }, "BadInvite"},
		"suspended":    {func(f *fixture, u *adminv1.User, _ *string) { u.Spec.IsActive = ptr.To(false); f.update(u) }, "Inactive"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, f *fixture) {
				user := f.AddUser("alice", adminv1.UserSpec{})
				token := f.Invite(user, invite.KeepPending)
				test.spoil(f, user, &token)
				_, err := f.service.Invitation(t.Context(), f.caller(), token)
				expect(t, err, test.reason)
				f.accept(f.service, f.acceptance(token, right), test.reason)
			})
		})
	}
}

func TestInviteWaitsForTheServiceAccount(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		user := f.AddUser("alice", adminv1.UserSpec{})
		token := f.Invite(user, invite.KeepPending)
		must(t, f.Core.ServiceAccounts(user.Namespace).Delete(t.Context(), "alice", metav1.DeleteOptions{}))
		f.accept(f.service, f.acceptance(token, right), "NoServiceAccount")
		f.ReplaceAccount(user)
		f.accept(f.service, f.acceptance(token, right), "")
	})
}

func TestRaceForOneInvite(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		token := f.Invite(f.AddUser("alice", adminv1.UserSpec{}), invite.KeepPending)
		slow := f.overtaken("update", func() { f.accept(f.service, f.acceptance(token, right), "") })
		f.accept(slow, f.acceptance(token, wrong), "CredentialChanged")
		f.expectSessions(1)
		time.Sleep(step)
		f.try(f.service, right, f.code(), "")
	})
}

func TestInviteReplacedWhileBeingAccepted(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		user := f.AddUser("alice", adminv1.UserSpec{})
		old, replacement := f.Invite(user, invite.KeepPending), ""
		slow := f.overtaken("update", func() { replacement = f.Invite(user, invite.ReplacePending) })
		f.accept(slow, f.acceptance(old, wrong), "CredentialChanged")
		f.accept(f.service, f.acceptance(replacement, right), "")
	})
}

func TestAcceptThatFailsLeavesAWayIn(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		token := f.Invite(f.AddUser("alice", adminv1.UserSpec{}), invite.KeepPending)
		if _, err := f.failing("update").Accept(t.Context(), f.caller(), f.acceptance(token, wrong)); err == nil {
			t.Fatal("accepted with nothing stored")
		}
		f.accept(f.failing("create"), f.acceptance(token, right), "NoSession")
		time.Sleep(step)
		f.try(f.service, right, f.code(), "")
	})
}

func TestOptionalAuthenticator(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		lax, user := f.withoutTOTP(), f.AddUser("alice", adminv1.UserSpec{})
		declined := f.acceptance(f.Invite(user, invite.KeepPending), right)
		declined.Code = ""
		f.accept(lax, declined, "")
		f.try(lax, right, "", "")
		f.try(f.service, right, "", "NoAuthenticator")

		// One that was added is asked for, whatever the flag says.
		f.accept(lax, f.acceptance(f.Invite(user, invite.Reset), right), "")
		f.try(lax, right, "", "WrongCode")
	})
}

func TestDeclaredPassword(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		user := f.AddUser("alice", f.declare("\ufeff"+right+"\r\n"))
		f.try(f.service, right, "", "NoAuthenticator")
		f.try(f.withoutTOTP(), right, "", "")

		token := f.Invite(user, invite.KeepPending)
		f.try(f.withoutTOTP(), right, "", "InvitePending")
		for range 5 {
			f.accept(f.service, f.acceptance(token, wrong), "WrongPassword")
		}
		f.accept(f.service, f.acceptance(token, right), "AccountThrottled")
		time.Sleep(step)
		f.accept(f.service, f.acceptance(token, right), "")

		time.Sleep(step)
		login := f.try(f.service, right, f.code(), "")
		time.Sleep(step)
		_, err := login.ChangePassword(t.Context(), protocol.PasswordChange{Password: right, Code: f.code(), NewPassword: wrong})
		expect(t, err, "DeclaredPassword")

		f.declare("a password rotated by an operator")
		expect(t, f.renew(login), "CredentialChanged")
		f.try(f.service, right, f.code(), "WrongPassword")
		f.declare("\n")
		f.try(f.service, "", f.code(), "DeclaredPasswordMissing")
	})
}

func TestDeclaredPasswordDisplacesAChosenOne(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		user, _ := f.enrol("alice", adminv1.UserSpec{})
		user.Spec = f.declare(wrong)
		f.update(user)
		f.try(f.service, right, f.code(), "WrongPassword")
		f.try(f.service, wrong, f.code(), "")
		user.Spec.Password = nil
		f.update(user)
		time.Sleep(step)
		f.try(f.service, right, f.code(), "NoPassword")
	})
}
