package caches

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

var alice = &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "alice", UID: "uid"}}

func TestACachedSecretIsSmallAndHoldsNothingSecret(t *testing.T) {
	huge := strings.Repeat("x", 1<<18)
	secret := &corev1.Secret{
		ObjectMeta: account.OwnedMeta(alice, "bot"), Type: corev1.SecretType(huge),
		Data: map[string][]byte{"config": []byte("token: precious"), "passwordHash": []byte("precious"), "user": []byte(huge)},
	}
	secret.Annotations["theirs"], secret.Annotations[adminv1.GroupName+"/huge"] = huge, huge
	// However many there are, they must not crowd out the one that shows the kubeconfig to be good.
	for i := range 5000 {
		secret.Annotations[fmt.Sprint(adminv1.GroupName, "/x", i)] = "x"
	}
	secret.Annotations[adminv1.AnnotationDigest] = "digest"
	trimSecret(secret)
	if secret.Annotations[adminv1.AnnotationDigest] != "digest" {
		t.Errorf("the annotations are %v", secret.Annotations)
	}
	if secret.Size() > 1024 || len(secret.Data) != 1 || len(secret.Data[ConfigDigestKey]) != 32 || UserOfSecret(secret).Name != "alice" {
		t.Errorf("%d bytes are cached, with %d keys", secret.Size(), len(secret.Data))
	}
	again := secret.DeepCopy()
	if trimSecret(again); !reflect.DeepEqual(again, secret) {
		t.Errorf("a second trim gives %+v", again)
	}
}

func TestACachedServiceAccountKeepsItsOwner(t *testing.T) {
	for name, strip := range map[string]func(*corev1.ServiceAccount){
		"whole":         func(*corev1.ServiceAccount) {},
		"orphaned":      func(sa *corev1.ServiceAccount) { sa.OwnerReferences = nil },
		"no annotation": func(sa *corev1.ServiceAccount) { sa.Annotations = nil },
		"another controller": func(sa *corev1.ServiceAccount) {
			sa.OwnerReferences[0].Kind, sa.OwnerReferences[0].UID = "Other", "other"
		},
	} {
		sa := account.New(alice)
		strip(sa)
		trimServiceAccount(sa)
		if trimServiceAccount(sa); !account.BelongsTo(sa, alice) {
			t.Errorf("%s: %+v", name, sa.ObjectMeta)
		}
	}
}
