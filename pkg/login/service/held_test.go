package service_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func TestAHeldSessionIsNotCalledEnded(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, first := f.enrol("alice", adminv1.UserSpec{})
		second := f.try(f.service, right, f.code(), "")
		for _, secret := range f.Secrets(session.Kind) {
			secret.Finalizers = []string{"example.com/hold"}
			_, err := f.Core.Secrets(secret.Namespace).Update(t.Context(), &secret, metav1.UpdateOptions{})
			must(t, err)
		}
		expect(t, first.SignOut(t.Context()), "SessionHeld")
		time.Sleep(step)
		_, err := second.ChangePassword(t.Context(), protocol.PasswordChange{Password: right, Code: f.code(), NewPassword: wrong})
		expect(t, err, "SessionHeld")

		// A finalizer that nobody removes stands in the way no longer than its tokens work.
		time.Sleep(session.FinalizerLeeway)
		third := f.try(f.service, wrong, f.code(), "")
		time.Sleep(step)
		_, err = third.ChangePassword(t.Context(), protocol.PasswordChange{Password: wrong, Code: f.code(), NewPassword: right})
		must(t, err)
	})
}
