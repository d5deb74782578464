package member

import (
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
)

func list(t *testing.T, handler http.HandlerFunc) error {
	server := httptest.NewTLSServer(handler)
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := Connect(&Credential{Cluster: kubeconfig.Cluster{Server: server.URL, CA: ca}, Token: "token"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Roster.AdminV1().Users("d").List(t.Context(), metav1.ListOptions{})
	return err
}

func TestAnAnswerWithoutEndIsCutOff(t *testing.T) {
	for _, piece := range []string{"{},", "null,", " "} {
		err := list(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			for _, err := io.WriteString(w, `{"items":[`); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(piece, 1000))
			}
		})
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("%q: %v", piece, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	err := list(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	if err == nil || requests.Load() != 1 {
		t.Errorf("%d requests, and %v", requests.Load(), err)
	}
}

func TestAProxysNotFoundIsNoAnswer(t *testing.T) {
	if err := list(t, http.NotFound); err == nil || apierrors.IsNotFound(err) {
		t.Errorf("have %v", err)
	}
}

func storedCredential(t *testing.T) *corev1.Secret {
	stored, err := os.ReadFile("testdata/credential-v1.yaml")
	secret := &corev1.Secret{}
	if err = errors.Join(err, yaml.UnmarshalStrict(stored, secret)); err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestAStoredCredentialLoadsAndKeepsWhatIsUnknown(t *testing.T) {
	secret := storedCredential(t)
	secret.Data["later"] = []byte("kept")
	hub := kubefake.NewSimpleClientset(secret).CoreV1()
	c, err := Load(t.Context(), hub, "prod")
	if err != nil {
		t.Fatal(err)
	}
	if c.Cluster.Server != "https://prod.example" || c.Hub != "hub" || c.Directory != "roster-users" || c.Account != "roster-hub-abc" || c.Token != "a.b.c" ||
		!c.RenewAt().Equal(time.Date(2030, 1, 1, 6, 0, 0, 0, time.UTC)) {
		t.Errorf("have %+v", c)
	}
	if err := c.Save(t.Context(), hub); err != nil || string(c.stored.Data["later"]) != "kept" {
		t.Errorf("have %q, %v", c.stored.Data["later"], err)
	}
}

func TestWhatCountsAsConfirmed(t *testing.T) {
	changed := UserChanged(&adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: "lena", ResourceVersion: "100"}})
	for name, c := range map[string]struct {
		change        Change
		seen, pending string
		want          bool
	}{
		"seen":              {changed, "100", "User/omar", true},
		"not seen yet":      {changed, "99", "", false},
		"no status":         {changed, "", "", false},
		"pending":           {changed, "101", "User/lena", false},
		"all pending":       {changed, "101", adminv1.PendingAll, false},
		"a deletion":        {Deleted("lena", "gone"), "1", "", true},
		"another deletion":  {Deleted("lena", "other"), "101", "", false},
		"deletion, pending": {Deleted("lena", "gone"), "101", "User/lena", false},
	} {
		cluster := &adminv1.MemberCluster{Status: adminv1.MemberClusterStatus{Seen: adminv1.SeenChanges{Users: c.seen, Deleted: []types.UID{"gone"}}, Pending: []string{c.pending}}}
		if c.change.ConfirmedBy(cluster) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
	// Its MemberCluster was deleted while the controller was down.
	role := &rbacv1.Role{ObjectMeta: storedCredential(t).ObjectMeta}
	if err := Await(t.Context(), kubefake.NewSimpleClientset(role), rosterfake.NewSimpleClientset(), 0, changed); err == nil || !strings.Contains(err.Error(), "prod") {
		t.Errorf("have %v", err)
	}
}
