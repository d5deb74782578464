package seal_test

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/seal"
)

func TestOnlyItsPurposeOpensAValueInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := logintest.New(t)
		first, second, foreign := cluster.Replica(nil).Key, cluster.Replica(nil).Key, logintest.New(t).Replica(nil).Key
		text, err := seal.Close(first, "trip", "secret", time.Minute)
		logintest.Must(t, err)
		opens := func(key *seal.Key, purpose, text string) bool {
			value, ok := seal.Open[string](key, purpose, text)
			return ok && value == "secret"
		}
		if !opens(second, "trip", text) {
			t.Error("another replica cannot open it")
		}
		if opens(foreign, "trip", text) || opens(first, "other", text) || opens(first, "trip", text[4:]) || opens(first, "trip", "") {
			t.Error("it opens with another key, for another purpose or when damaged")
		}
		if time.Sleep(time.Minute); opens(first, "trip", text) {
			t.Error("it opens after its time")
		}
	})
}

func TestStoredKey(t *testing.T) {
	data, err := os.ReadFile("testdata/key.yaml")
	logintest.Must(t, err)
	var secret corev1.Secret
	logintest.Must(t, yaml.UnmarshalStrict(data, &secret))
	_, err = seal.Load(t.Context(), fake.NewClientset(&secret).CoreV1(), secret.Namespace)
	logintest.Must(t, err)

	secret.Type = corev1.SecretTypeOpaque
	if _, err = seal.Load(t.Context(), fake.NewClientset(&secret).CoreV1(), secret.Namespace); err == nil || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("someone else's Secret gave %v", err)
	}
}
