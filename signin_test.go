package main

import (
	"testing"
	"time"

	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/identity/signin"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestStatusSumsUpSigningIn(t *testing.T) {
	test(t, func(f *fixture) {
		alice := f.addUser("alice", adminv1.UserSpec{})
		f.start()
		if status := f.user("alice").Status.SignIn; status != nil {
			t.Fatalf("with no Secret: %+v", status)
		}
		f.forgetWrites()

		state := credential.State{PasswordHash: "hash", Seed: "seed", Passkeys: map[string]credential.Passkey{"a": {Name: "key"}}}
		must(t, f.kube.Tracker().Add((&credential.Credential{State: state}).Secret(alice)))
		f.expectWrites("update users")
		for key, value := range caches.List(f.loops.Caches.Secrets)[0].Data {
			if len(value) > 0 {
				t.Errorf("the controller keeps %s", key)
			}
		}

		sessions := session.Store{Core: f.kube.CoreV1()}
		signInAndOut := func() {
			s, err := sessions.Create(t.Context(), f.account("alice"), session.Details{Origin: session.OriginLogin, Expires: time.Now().Add(time.Hour)})
			must(t, err)
			must(t, sessions.Delete(t.Context(), s))
		}
		f.wait(time.Hour)
		signInAndOut()
		f.expectWrites("create secrets", "delete secrets", "update users")
		f.wait(time.Hour)
		signInAndOut()
		f.expectWrites("create secrets", "delete secrets")

		f.editUser("alice", func(user *adminv1.User) { user.Spec.IsActive = new(false) })
		f.wait(time.Minute)
		f.stop()
		f.wait(72 * time.Hour)
		f.forgetWrites()
		f.start()
		f.expectWrites()
		if s := signin.Of(f.user("alice"), time.Now()); s.LastSeen() != "3 days ago" || len(s.Ways) != 2 || s.SecondFactor != signin.FactorYes {
			t.Errorf("have %+v", s)
		}
	})
}
