package backup

import (
	"bytes"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/review/history"
)

func TestStoredBackupWithHistoryAndPasskeys(t *testing.T) {
	data, err := os.ReadFile("testdata/backup-history-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	f, err := read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	user, err := userOf(f.Users[0])
	if err != nil || len(user.Spec.Identities) != 1 || !bytes.Contains(f.Groups[0].Spec, []byte("remoteGrants")) {
		t.Fatalf("%+v, %+v, %v", f, user, err)
	}

	user.UID = "new-uid"
	secret, err := credential.Restored(user, f.Credentials["alice"])
	if err != nil {
		t.Fatal(err)
	}
	c, err := credential.FromSecret(secret, user.UID)
	if err != nil || len(c.Passkeys) != 1 || c.Links["github"].Subject != "583231" || len(c.Ties) != 1 {
		t.Errorf("the credential: %+v, %v", c, err)
	}

	core := fake.NewClientset().CoreV1()
	if _, err := history.Import(t.Context(), core, f.History, false); err != nil {
		t.Fatal(err)
	}
	readable := 0
	err = history.List(t.Context(), core, func(name history.PageName, stored *corev1.ConfigMap) {
		if page, err := history.Unpack(name, stored); err == nil && len(page.Lines) > 0 {
			readable++
		}
	})
	if err != nil || readable != 1 {
		t.Errorf("%d pages of history can be read, want 1: %v", readable, err)
	}
}
