package service_test

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/service"
)

// Anyone can work out the user handle that goes with a name.
func TestARefusedPasskeyTakesTheSameTimeForAnyHandle(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		stored := credential.State{Passkeys: map[string]credential.Passkey{"other": {UserHandle: []byte("alice")}}}
		must(t, credential.Store{Core: f.Core}.Put(t.Context(), f.AddUser("alice", adminv1.UserSpec{}), &credential.Credential{State: stored}))
		slow := service.New(f.Replica(func(clienttesting.Action) error {
			time.Sleep(5 * time.Millisecond)
			return nil
		}))
		refusalTime := func(handle, reason string) time.Duration {
			request, err := slow.PasskeyRequest()
			must(t, err)
			encode := base64.RawURLEncoding.EncodeToString
			client := fmt.Appendf(nil, `{"type":"webauthn.get","challenge":%q,"origin":%q}`, encode(request.Response.Challenge), logintest.URL)
			answer := fmt.Sprintf(`{"id":"aWQ","rawId":"aWQ","type":"public-key","response":{"clientDataJSON":%q,"authenticatorData":%q,"signature":"aWQ","userHandle":%q}}`,
				encode(client), encode(make([]byte, 37)), encode([]byte(handle)))
			started := time.Now()
			_, err = slow.SignInWithPasskey(t.Context(), f.caller(), answer, "")
			expect(t, err, reason)
			return time.Since(started)
		}
		if known, unknown := refusalTime("alice", "WayRemoved"), refusalTime("nobody", "UnknownPasskey"); known != unknown {
			t.Errorf("a refusal takes %s for a person, and %s for nobody", known, unknown)
		}
	})
}
