package login

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/descope/virtualwebauthn"

	"github.com/kuberoster/roster/pkg/identity/credential"
)

// passkey is an authenticator with one credential. Like one that is synced, it keeps no count.
type passkey struct {
	t      testing.TB
	party  virtualwebauthn.RelyingParty
	device virtualwebauthn.Authenticator
	key    virtualwebauthn.Credential
}

func newPasskey(t testing.TB, s *site) *passkey {
	return &passkey{
		t: t, party: virtualwebauthn.RelyingParty{ID: "localhost", Origin: s.url},
		device: virtualwebauthn.NewAuthenticator(), key: virtualwebauthn.NewCredential(virtualwebauthn.KeyTypeEC2),
	}
}

func (p *passkey) create(options string) string {
	p.t.Helper()
	var creation struct {
		PublicKey struct{ User struct{ ID string } }
	}
	parsed, err := virtualwebauthn.ParseAttestationOptions(options)
	if err != nil || json.Unmarshal([]byte(options), &creation) != nil {
		p.t.Fatalf("the options are %s", options)
	}
	p.device.Options.UserHandle, err = base64.RawURLEncoding.DecodeString(creation.PublicKey.User.ID)
	must(p.t, err)
	return virtualwebauthn.CreateAttestationResponse(p.party, p.device, p.key, *parsed)
}

func (p *passkey) answer(v *visitor) string {
	p.t.Helper()
	options, err := virtualwebauthn.ParseAssertionOptions(v.post("/login/options").page)
	must(p.t, err)
	return virtualwebauthn.CreateAssertionResponse(p.party, p.device, p.key, *options)
}

func (p *passkey) signIn(v *visitor) *visitor {
	p.t.Helper()
	return v.post("/login", "passkey", p.answer(v))
}

func (p *passkey) accept(v *visitor, link string) *visitor {
	p.t.Helper()
	return v.post(link, "passkey", p.create(v.post("/passkeys/invite-options", "token", tokenOf(link)).page), "name", "Laptop")
}

func (p *passkey) way() string { return "passkey/" + credential.PasskeyID(p.key.ID) }

const noPasskey = "does not sign in here"

func (w *world) passkeys(t *testing.T) {
	pat, laptop, phone := newPerson(t, "pat"), newPasskey(t, w.site), newPasskey(t, w.site)
	link := w.link(pat.invite())
	laptop.device.Options.UserNotVerified = true
	laptop.accept(w.visitor(t, nil), link).sees("must be protected by a PIN")
	laptop.device.Options.UserNotVerified = false
	v := laptop.accept(w.visitor(t, nil), link).is("pat").sees("Passkey: Laptop")
	v.post("/ways/remove", "id", laptop.way()).sees("only way to sign in")

	added := phone.create(v.post("/passkeys/options").page)
	laptop.signIn(w.visitor(t, nil)).post("/passkeys", "passkey", added).sees("came too late, or has been used")
	added = phone.create(v.post("/passkeys/options").page)
	v.post("/passkeys", "passkey", added, "name", "Phone").sees("Your passkey is added", "Passkey: Phone")
	lost := phone.signIn(w.visitor(t, nil)).is("pat")
	lostToken, keptToken := lost.token(), v.token()
	v.post("/ways/remove", "id", phone.way()).sees("It is removed")
	v.post("/passkeys", "passkey", added).sees("came too late, or has been used")
	dies(t, lostToken, "pat")
	works(t, keptToken, "pat")
	lost.isSignedOut()
	phone.signIn(lost).sees(noPasskey)

	pat.invite("--reset")
	v.isSignedOut()
	laptop.signIn(v).sees(noPasskey)
}

func (w *world) passkeyAnswer(t *testing.T) {
	key, other := newPasskey(t, w.site), newPasskey(t, w.site)
	key.accept(w.visitor(t, nil), w.link(newPerson(t, "quinn").invite())).is("quinn")
	// Another person's passkey with the same ID neither gets in as Quinn nor keeps Quinn out.
	other.key.ID = key.key.ID
	other.accept(w.visitor(t, nil), w.link(newPerson(t, "other-quinn").invite())).is("other-quinn")
	other.device.Options.UserHandle = key.device.Options.UserHandle
	other.signIn(w.visitor(t, nil)).sees(noPasskey)

	for _, spoil := range []func(*passkey){
		func(p *passkey) { p.party.Origin = "https://localhost:1" },
		func(p *passkey) { p.party.ID = "example.com" },
		func(p *passkey) { p.device.Options.UserNotVerified = true },
	} {
		spoilt := *key
		spoil(&spoilt)
		spoilt.signIn(w.visitor(t, nil)).sees(noPasskey).isSignedOut()
	}

	answer := key.answer(w.visitor(t, nil))
	var winners atomic.Int32
	var attempts sync.WaitGroup
	for i := range 4 {
		attempts.Go(func() {
			if strings.Contains(w.visitor(t, nil).post(w.replicas[i%2].url+"/login", "passkey", answer).page, "Your sessions") {
				winners.Add(1)
			}
		})
	}
	if attempts.Wait(); winners.Load() != 1 {
		t.Errorf("one answer signed in %d times", winners.Load())
	}

	// A count that goes back means that the key has been copied.
	key.key.Counter = 5
	key.signIn(w.visitor(t, nil)).is("quinn")
	key.signIn(w.visitor(t, nil)).sees(noPasskey)
	w.audited(t, `user="quinn"`, "PasskeyCloned")
}

func (w *world) declaredPassword(t *testing.T) {
	s := newSite(t).start(t, w.providers)
	key := newPasskey(t, s)
	v := key.accept(s.visitor(t, nil), s.link(newPerson(t, "displaced").invite())).is("displaced")
	cluster.PatchUser(t, directory, "displaced", `{"spec":{"password":{"secretKeyRef":{"name":"any","key":"any"}}}}`)
	v.isSignedOut()
	key.signIn(v).sees(noPasskey)
}
