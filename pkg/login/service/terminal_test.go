package service_test

import (
	"testing"
	"time"

	"golang.org/x/oauth2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (f *fixture) handOver(login *service.Login) protocol.Redemption {
	f.t.Helper()
	verifier := oauth2.GenerateVerifier()
	code, err := login.HandOver(f.t.Context(), oauth2.S256ChallengeFromVerifier(verifier), "laptop")
	must(f.t, err)
	return protocol.Redemption{Code: code, Verifier: verifier}
}

func (f *fixture) redeem(s *service.Service, request protocol.Redemption, want string) *service.Login {
	f.t.Helper()
	login, err := s.Redeem(f.t.Context(), f.caller(), request)
	expect(f.t, err, want)
	return login
}

func TestACodeForATerminal(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		user, login := f.enrol("alice", adminv1.UserSpec{})
		request := f.handOver(login)
		_, err := f.service.Resume(t.Context(), f.caller(), request.Code)
		expect(t, err, "WrongTicket")
		f.redeem(f.service, protocol.Redemption{Code: request.Code, Verifier: "another terminal's"}, "BadCode")
		f.redeem(f.service, protocol.Redemption{Code: login.Ticket(), Verifier: request.Verifier}, "BadCode")

		var terminal *service.Login
		f.redeem(f.overtaken("update", func() { terminal = f.redeem(f.service, request, "") }), request, "BadCode")
		f.redeem(f.service, request, "BadCode")

		late := f.handOver(login)
		time.Sleep(5 * time.Minute)
		f.redeem(f.service, late, "BadCode")
		time.Sleep(11 * time.Hour)
		must(t, f.renew(terminal))

		request = f.handOver(terminal)
		f.Invite(user, invite.Reset)
		f.redeem(f.service, request, "BadCode")
	})
}

func TestChangingAWayNeedsAFreshSignIn(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		_, err := login.PasskeyCreation()
		must(t, err)
		expect(t, login.RemoveWay(t.Context(), ""), "NoWay")
		time.Sleep(5 * time.Minute)
		_, err = login.PasskeyCreation()
		expect(t, err, "NotFresh")
		expect(t, login.RemoveWay(t.Context(), "passkey/any"), "NotFresh")

		_, declared := f.enrol("declared", f.declare(right))
		_, err = declared.PasskeyCreation()
		expect(t, err, "DeclaredWay")
		_, err = f.service.InvitePasskeyCreation(t.Context(), f.caller(), f.Invite(declared.User(), invite.Reset))
		expect(t, err, "DeclaredPassword")
	})
}

func TestPasswordsOff(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		options := f.Replica(nil)
		options.NoPasswords = true
		f.service = service.New(options)
		f.try(f.service, right, f.code(), "PasswordsOff")
		f.accept(f.service, f.acceptance(f.Invite(f.AddUser("bob", adminv1.UserSpec{}), invite.KeepPending), right), "PasswordsOff")
		expect(t, f.renew(login), "PasswordsOff")
	})
}
