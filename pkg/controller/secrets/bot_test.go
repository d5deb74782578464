package secrets

import (
	"crypto/sha256"
	"errors"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
)

func TestAStoredKubeconfigIsRecognised(t *testing.T) {
	text, err := os.ReadFile("testdata/bot-v1.yaml")
	secret := &corev1.Secret{}
	if err := errors.Join(err, yaml.UnmarshalStrict(text, secret)); err != nil {
		t.Fatal(err)
	}
	// The cache keeps this in place of the kubeconfig.
	sum := sha256.Sum256(secret.Data[keyConfig])
	secret.Data[caches.ConfigDigestKey] = sum[:]

	c := &Controller{address: Address{Cluster: kubeconfig.Cluster{Server: "https://another.example"}}}
	user := &adminv1.User{Spec: adminv1.UserSpec{KubeconfigSecret: &adminv1.KubeconfigSecret{Name: secret.Name, ExpirationSeconds: 3600}}}
	if !c.intact(secret, user) {
		t.Error("it counts as edited")
	}
	if have, want := c.clusterOf(secret), (kubeconfig.Cluster{Server: "https://cluster.example"}).Name(); have != want {
		t.Errorf("it is for %s, want %s", have, want)
	}
	if owner, _ := account.OwnerOf(secret); owner != "ci" || secret.Labels[adminv1.LabelKind] != kubeconfigKind || secret.Annotations[adminv1.AnnotationSession] != "roster-session-abcdefgh2345" {
		t.Errorf("have %+v", secret.ObjectMeta)
	}
}
