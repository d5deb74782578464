package signin

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
)

var start = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)

func newUser() *adminv1.User {
	return &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: "alice", UID: "u", Generation: 1, CreationTimestamp: metav1.NewTime(start)}}
}

func began(origin session.Origin, at time.Time, length time.Duration) []*session.Session {
	return []*session.Session{{Created: at, Details: session.Details{Origin: origin, Expires: at.Add(length)}}}
}

func holding(user *adminv1.User, state credential.State) *corev1.Secret {
	secret := (&credential.Credential{State: state}).Secret(user)
	secret.Data = credential.Redacted(secret)
	return secret
}

// observe reports whether the controller would write.
func observe(user *adminv1.User, evidence Evidence, now time.Time) bool {
	was := user.Status.SignIn
	user.Status.SignIn, user.Status.ObservedGeneration = Status(user, evidence, now), user.Generation
	return !equality.Semantic.DeepEqual(was, user.Status.SignIn)
}

func expect(t *testing.T, user *adminv1.User, days int, use Use, lastSeen string) {
	t.Helper()
	s := Of(user, start.AddDate(0, 0, days))
	if s.Use(90*day) != use || s.LastSeen() != lastSeen {
		t.Errorf("after %d days: have %s, %q; want %s, %q", days, s.Use(90*day), s.LastSeen(), use, lastSeen)
	}
}

func TestWithoutSecretsThereIsNothingToStore(t *testing.T) {
	user := newUser()
	if observe(user, Evidence{}, start) {
		t.Errorf("have %+v", user.Status.SignIn)
	}
	expect(t, user, 10, New, "never")
	expect(t, user, 91, Idle, "never")
}

func TestSignInsCostAWriteADayAndOutliveTheSession(t *testing.T) {
	user, writes := newUser(), 0
	for hour := range 48 {
		now := start.Truncate(day).Add(time.Duration(hour) * time.Hour)
		login, download := began(session.OriginLogin, now, 12*time.Hour), began(session.OriginKubeconfig, now, 12*time.Hour)
		for _, evidence := range []Evidence{{Live: login}, {Live: slices.Concat(login, download)}, {Ended: login}, {}} {
			if observe(user, evidence, now) {
				writes++
			}
		}
	}
	if writes != 2 {
		t.Errorf("%d writes in two days", writes)
	}
	expect(t, user, 1, Used, "today")
	expect(t, user, 2, Used, "yesterday")
	expect(t, user, 91, Unknown, "90 days ago") // That day's last session lasted into the 90 days.
	expect(t, user, 93, Idle, "92 days ago")
}

func TestAStaticTokenIsNeverIdle(t *testing.T) {
	user := newUser()
	observe(user, Evidence{Live: began(session.OriginKubeconfig, start, 365*day)}, start)
	expect(t, user, 200, Unknown, "unknown")
	if held := Of(user, start).LongLived; len(held) != 1 || held[0].String() != "kubeconfig until 2031-01-01" {
		t.Errorf("have %v", held)
	}
	expect(t, user, 456, Idle, "unknown")

	observe(user, Evidence{Ended: began(session.OriginBrowser, start, time.Hour)}, start.AddDate(0, 0, 100))
	if held := Of(user, start.AddDate(0, 0, 100)).LongLived; held != nil {
		t.Errorf("revoked, have %v", held)
	}
	expect(t, user, 189, Unknown, "unknown (signed in 189 days ago)")
	expect(t, user, 191, Idle, "unknown (signed in 191 days ago)")
}

func TestOtherUseThatCannotBeSeen(t *testing.T) {
	then := start.AddDate(0, 0, 200)
	for name, prepare := range map[string]func(*adminv1.User) Evidence{
		"a kubeconfig for an hour": func(*adminv1.User) Evidence { return Evidence{Ended: began(session.OriginKubeconfig, then, time.Hour)} },
		"one revoked at once":      func(*adminv1.User) Evidence { return Evidence{Ended: began(session.OriginKubeconfig, then, 365*day)} },
		"a password from before an upgrade": func(user *adminv1.User) Evidence {
			return Evidence{Credential: holding(user, credential.State{PasswordHash: "h"})}
		},
		"a declared one": func(user *adminv1.User) Evidence {
			user.Spec.Password, user.Status.ObservedGeneration = &adminv1.Password{}, 1
			return Evidence{}
		},
		"a bot": func(user *adminv1.User) Evidence {
			user.Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{}
			return Evidence{Live: began(session.OriginBot, then, 7*day)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := newUser()
			evidence := prepare(user)
			observe(user, evidence, then)
			if evidence.Ended = nil; observe(user, evidence, then.Add(time.Hour)) {
				t.Error("a second look writes")
			}
			expect(t, user, 280, Unknown, "unknown")
		})
	}
}

func TestWaysAndTheSecondFactor(t *testing.T) {
	passkeys := map[string]credential.Passkey{"a": {}, "b": {}}
	job := adminv1.Identity{Provider: "actions", Claims: map[string]adminv1.ClaimValue{"repository_id": "74"}}
	for _, tc := range []struct {
		state  credential.State
		spec   adminv1.UserSpec
		ways   string
		factor Factor
	}{
		{},
		{state: credential.State{PasswordHash: "h", Seed: "s"}, ways: "password and code", factor: FactorYes},
		{state: credential.State{Seed: "s"}, spec: adminv1.UserSpec{Password: &adminv1.Password{}}, ways: "password and code", factor: FactorYes},
		{state: credential.State{PasswordHash: "h", Passkeys: passkeys}, ways: "2 passkeys, password", factor: FactorNo},
		{state: credential.State{Passkeys: passkeys, Links: map[string]credential.Account{"github": {}}}, ways: "2 passkeys, github", factor: FactorProvider},
		{spec: adminv1.UserSpec{Identities: []adminv1.Identity{job}}, ways: "job at actions"},
		{spec: adminv1.UserSpec{Identities: []adminv1.Identity{{Provider: "google", Subject: "1"}, job}}, ways: "google, job at actions", factor: FactorProvider},
	} {
		user := newUser()
		user.Spec = tc.spec
		observe(user, Evidence{Credential: holding(user, tc.state)}, start)
		if s := Of(user, start); strings.Join(s.Ways, ", ") != tc.ways || s.SecondFactor != tc.factor {
			t.Errorf("have %q, %q; want %q, %q", s.Ways, s.SecondFactor, tc.ways, tc.factor)
		}
	}
}

func TestInvite(t *testing.T) {
	user := newUser()
	observe(user, Evidence{Credential: holding(user, credential.State{InviteHash: []byte("h"), InviteExpires: start.Add(3 * day)})}, start)
	if early, late := Of(user, start).Invite(), Of(user, start.Add(3*day)).Invite(); early != "invited until 2030-01-04" || late != "invite expired" {
		t.Errorf("have %q and %q", early, late)
	}
	observe(user, Evidence{Credential: holding(user, credential.State{PasswordHash: "h"})}, start)
	if s := Of(user, start); s.Invite() != "" || s.LastSeen() != "never" {
		t.Errorf("accepted, have %+v", s)
	}
}
