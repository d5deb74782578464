package session

import (
	"encoding/base64"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func fixture(t *testing.T, name string) *corev1.Secret {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + "-v1.yaml")
	secret := &corev1.Secret{}
	if err := errors.Join(err, yaml.UnmarshalStrict(text, secret)); err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestAStoredSessionLoads(t *testing.T) {
	for name, details := range map[string]Details{
		"session":      {Origin: OriginLogin, Device: "laptop", Issuer: "alice", Expires: now.Add(12 * time.Hour), RefreshHash: []byte{1, 2, 3}},
		"session-copy": {Origin: OriginHub, Device: "laptop", Issuer: "alice", Expires: now.Add(12 * time.Hour)},
		"session-way": {
			Origin: OriginWorkload, Device: "deploy, job 7", Issuer: "roster-login", Expires: now.Add(time.Hour), RefreshHash: []byte{1, 2, 3},
			Way: "identity/actions/00112233445566778899aabbccddeeff",
		},
	} {
		secret := fixture(t, name)
		want := &Session{Details: details, ID: "abcdefgh2345", Namespace: "roster-users", User: "alice", AccountUID: "6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e", Created: now.Local()}
		if have := FromSecret(secret); !reflect.DeepEqual(have, want) {
			t.Errorf("%s: have %+v", name, have)
		}
		delete(secret.Labels, LabelHub) // Copy adds it.
		if written := want.secret(); !reflect.DeepEqual(written.Data, secret.Data) || !reflect.DeepEqual(written.Labels, secret.Labels) {
			t.Errorf("%s is now written as %+v", name, written)
		}
	}
}

func TestACopyIsWrittenAsItIsStored(t *testing.T) {
	original, want := FromSecret(fixture(t, "session")), fixture(t, "session-copy")
	sa := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: original.Namespace, Name: original.User, UID: original.AccountUID}}
	store := Store{Core: fake.NewClientset().CoreV1()}
	if _, err := store.Copy(t.Context(), original, "0b1f7c1e-5d0a-4c58-9f55-0d3c1b6a7e01", sa); err != nil {
		t.Fatal(err)
	}
	have, err := store.Core.Secrets(want.Namespace).Get(t.Context(), want.Name, metav1.GetOptions{})
	if err != nil || !reflect.DeepEqual(have.Data, want.Data) || !reflect.DeepEqual(have.Labels, want.Labels) {
		t.Errorf("have %+v, %v", have, err)
	}
}

func TestIssue(t *testing.T) {
	for name, c := range map[string]struct {
		userEndsIn, ttl, asks, lasts time.Duration
		mintedFor                    string
	}{
		"as asked":           {ttl: time.Hour, asks: time.Hour, lasts: time.Hour, mintedFor: "sa"},
		"server's cap":       {ttl: 48 * time.Hour, asks: 48 * time.Hour, lasts: 24 * time.Hour, mintedFor: "sa"},
		"User ends first":    {userEndsIn: time.Hour, ttl: 8 * time.Hour, asks: time.Hour, lasts: time.Hour, mintedFor: "sa"},
		"User ends in a bit": {userEndsIn: time.Minute, ttl: time.Hour, asks: MinTokenLifetime, lasts: time.Minute, mintedFor: "sa"},
		"account replaced":   {ttl: time.Hour, asks: time.Hour, mintedFor: "successor"},
	} {
		t.Run(name, func(t *testing.T) {
			kube := fake.NewClientset()
			kube.PrependReactor("create", "serviceaccounts", func(action clienttesting.Action) (bool, runtime.Object, error) {
				request := action.(clienttesting.CreateAction).GetObject().(*authenticationv1.TokenRequest)
				asked := time.Duration(*request.Spec.ExpirationSeconds) * time.Second
				if asked != c.asks || !strings.HasPrefix(request.Spec.BoundObjectRef.Name, namePrefix) {
					t.Errorf("asked for %s, bound to %+v", asked, request.Spec.BoundObjectRef)
				}
				claims := base64.RawURLEncoding.EncodeToString([]byte(`{"kubernetes.io":{"serviceaccount":{"uid":"` + c.mintedFor + `"}}}`))
				request.Status = authenticationv1.TokenRequestStatus{Token: "head." + claims + ".signature", ExpirationTimestamp: metav1.NewTime(now.Add(min(asked, 24*time.Hour)))}
				return true, request, nil
			})
			user, sa := &adminv1.User{}, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "alice", UID: "sa"}}
			if c.userEndsIn > 0 {
				user.Spec.ExpiresAt = &metav1.Time{Time: now.Add(c.userEndsIn)}
			}
			store := Store{Core: kube.CoreV1()}
			_, token, err := store.Issue(t.Context(), user, sa, Details{}, c.ttl, now)
			stored, _ := store.List(t.Context(), sa)
			if c.lasts == 0 {
				if !errors.Is(err, ErrAccountReplaced) || token.Value != "" || len(stored) != 0 {
					t.Errorf("have %v and %d sessions", err, len(stored))
				}
			} else if err != nil || len(stored) != 1 || !stored[0].Expires.Equal(now.Add(c.lasts)) {
				t.Errorf("have %v and sessions %+v", err, stored)
			}
		})
	}
}

func FuzzAccountUID(f *testing.F) {
	f.Add("head.e30.signature")
	f.Add("..")
	f.Fuzz(func(t *testing.T, token string) {
		if uid, err := accountUID(token); err != nil && (uid != "" || err.Error() != "the API server returned a token that is not a JWT") {
			t.Errorf("have %q, %v", uid, err)
		}
	})
}

func TestUpdateKeepsWhatItDoesNotKnow(t *testing.T) {
	stored := (&Session{ID: "abcdefgh2345", Namespace: "roster-users", User: "alice", Details: Details{Expires: now, Way: "passkey/1"}}).secret()
	stored.Data["later"], stored.Labels["later"], stored.Annotations = []byte("key"), "label", map[string]string{"later": "annotation"}
	store := Store{Core: fake.NewClientset(stored).CoreV1()}
	s := FromSecret(stored)
	s.Expires = now.Add(time.Hour)
	if err := store.Update(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	have, err := store.Core.Secrets(s.Namespace).Get(t.Context(), s.SecretName(), metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	stored.Data[keyExpires] = []byte("2030-01-01T01:00:00Z")
	if !reflect.DeepEqual(have.Data, stored.Data) || !reflect.DeepEqual(have.Labels, stored.Labels) || !reflect.DeepEqual(have.Annotations, stored.Annotations) {
		t.Errorf("it became %+v", have)
	}
}
