package credential_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/logintest"
)

var alice = &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "roster-users", Name: "alice", UID: "0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d"}}

func fixture(t testing.TB, name string) *corev1.Secret {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".yaml")
	logintest.Must(t, err)
	var secret corev1.Secret
	logintest.Must(t, yaml.UnmarshalStrict(data, &secret))
	secret.TypeMeta = metav1.TypeMeta{}
	return &secret
}

func load(t *testing.T, name string) *credential.Credential {
	t.Helper()
	c, err := credential.FromSecret(fixture(t, name), alice.UID)
	logintest.Must(t, err)
	if diff := cmp.Diff(fixture(t, name), c.Secret(alice)); diff != "" {
		t.Errorf("the stored format changed:\n%s", diff)
	}
	return c
}

func TestStoredInvite(t *testing.T) {
	token, expires := invite.Token(alice.UID+".EXAMPLEEXAMPLEEXAMPLE23456"), time.Date(2030, 1, 4, 9, 0, 0, 0, time.UTC)
	for name, optional := range map[string]bool{"invite": false, "invite-optional": true} {
		c := load(t, name)
		if c.User != "alice" || c.Enrolled() || c.InviteOptional != optional || !token.Opens(c.State, expires.Add(-time.Second)) || token.Opens(c.State, expires) {
			t.Errorf("%s: have %+v", name, c)
		}
	}
}

func TestStoredCredential(t *testing.T) {
	c := load(t, "credential")
	if right, err := password.NewHasher(1, 0).Verify(t.Context(), logintest.Password, c.PasswordHash); !right {
		t.Errorf("the password no longer matches: %v", err)
	}
	want := credential.State{PasswordHash: c.PasswordHash, Seed: "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ", LastStep: 63116280, Failures: 2, LastFailure: time.Date(2030, 1, 2, 10, 0, 0, 0, time.UTC)}
	if diff := cmp.Diff(want, c.State); diff != "" {
		t.Error(diff)
	}
}

func TestUnusable(t *testing.T) {
	for name, spoil := range map[string]func(*corev1.Secret){
		"not Roster's":   func(s *corev1.Secret) { s.OwnerReferences, s.Annotations = nil, nil },
		"another User's": func(s *corev1.Secret) { s.OwnerReferences[0].UID = "another" },
		"another type":   func(s *corev1.Secret) { s.Type = corev1.SecretTypeOpaque },
		"being deleted":  func(s *corev1.Secret) { s.DeletionTimestamp = &metav1.Time{} },
		"a bad step":     func(s *corev1.Secret) { s.Data["totpLastStep"] = []byte("-1") },
		"a bad time":     func(s *corev1.Secret) { s.Data["lastFailureAt"] = []byte("today") },
	} {
		secret := fixture(t, "credential")
		spoil(secret)
		if _, err := credential.FromSecret(secret, alice.UID); !errors.Is(err, credential.ErrUnusable) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzFromSecret(f *testing.F) {
	f.Add("failures", []byte("7"))
	f.Add("lastFailureAt", []byte("2030-01-02T10:00:00+05:00"))
	stored := fixture(f, "credential")
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		secret := stored.DeepCopy()
		secret.Data[key] = value
		c, err := credential.FromSecret(secret, alice.UID)
		if err != nil {
			return
		}
		again, err := credential.FromSecret(c.Secret(alice), alice.UID)
		if err == nil && !cmp.Equal(c.Secret(alice), again.Secret(alice)) {
			t.Errorf("%+v came back as %+v", c, again)
		}
	})
}

func TestStoredWays(t *testing.T) {
	c := load(t, "ways")
	passkey := c.Passkeys[credential.PasskeyID([]byte("id"))]
	if string(passkey.PublicKey) != "key" || passkey.SignCount != 7 || c.Links["github"].Subject != "583231" ||
		c.Ties[credential.TieID("google", "Alice@example.com")].Subject != "1001" || c.LastChallenge.Nanosecond() != 5 || !c.Enrolled() {
		t.Errorf("have %+v", c)
	}
	for name, want := range map[string]credential.Ways{
		"ways": {Passkeys: 1, Providers: []string{"github"}}, "credential": {Password: true, Code: true}, "invite": {Invited: true},
	} {
		secret := fixture(t, name)
		secret.Data = credential.Redacted(secret)
		if diff := cmp.Diff(want, credential.WaysOf(secret)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAWriteKeepsWhatItDoesNotKnow(t *testing.T) {
	secret := fixture(t, "ways")
	secret.Data["later"], secret.Labels["later"], secret.Annotations["later"] = []byte("key"), "label", "annotation"
	secret.Data["link.github"] = []byte(`{"issuer":"https://github.com","later":[1],"name":"octocat","subject":"583231"}`)
	c, err := credential.FromSecret(secret, alice.UID)
	logintest.Must(t, err)
	link := c.Links["github"]
	link.Name = "renamed"
	c.Links["github"], c.PasswordHash = link, "hash"

	want := secret.DeepCopy()
	want.Data["passwordHash"] = []byte("hash")
	delete(want.Data, "totpSeed")
	want.Data["link.github"] = []byte(`{"issuer":"https://github.com","later":[1],"name":"renamed","subject":"583231"}`)
	if diff := cmp.Diff(want, c.Secret(alice)); diff != "" {
		t.Error(diff)
	}

	// A key that a reset spared might be a later version's way to sign in.
	c.Erase()
	if erased := c.Secret(alice); len(erased.Data) != 0 || len(erased.Labels) != 4 || erased.Annotations["later"] == "" {
		t.Errorf("erased, it is %+v", erased)
	}
}

func TestRestoredUnderANewUID(t *testing.T) {
	old, successor := fixture(t, "ways"), alice.DeepCopy()
	old.Data["later"], successor.UID = []byte("key"), "another"
	secret, err := credential.Restored(successor, old.Data)
	logintest.Must(t, err)
	if _, err := credential.FromSecret(secret, successor.UID); err != nil || !cmp.Equal(secret.Data, old.Data) || !cmp.Equal(secret.Labels, old.Labels) {
		t.Errorf("have %+v, %v", secret, err)
	}
}

// The first release's invite replaces any credential that has neither of these keys.
func TestEveryWayLooksEnrolledToTheFirstRelease(t *testing.T) {
	account := map[string]credential.Account{"sso": {Subject: "1"}}
	for _, state := range []credential.State{{Passkeys: map[string]credential.Passkey{"a": {}}}, {Links: account}, {Ties: account}} {
		secret := (&credential.Credential{State: state}).Secret(alice)
		if len(secret.Data["passwordHash"]) == 0 && len(secret.Data["totpSeed"]) == 0 {
			t.Errorf("%+v would be erased", state)
		}
		c, err := credential.FromSecret(secret, alice.UID)
		logintest.Must(t, err)
		if ways := credential.WaysOf(secret); !cmp.Equal(c.State, state) || ways.Code || ways.Password {
			t.Errorf("%+v came back as %+v, with %+v", state, c.State, ways)
		}
	}
}
