package backup

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"

	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

func TestAUserThatGitBroughtBackFirst(t *testing.T) {
	const password = `"password": {"secretKeyRef": {"name": "passwords", "key": "jo"}}`
	jo := func(spec string) *edit.Document {
		return &edit.Document{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "jo"}, Spec: json.RawMessage("{" + spec + "}")}
	}
	for name, c := range map[string]struct{ saved, present, want string }{
		"suspended":            {`"isActive": false`, ``, "exists, suspended: <nil>"},
		"ended by a date":      {`"expiresAt": "2020-01-01T00:00:00Z"`, ``, "exists, given the backup's earlier end: <nil>"},
		"an end brought ahead": {`"expiresAt": "2200-01-01T00:00:00Z"`, `"expiresAt": "2201-01-01T00:00:00Z"`, "exists, given the backup's earlier end: <nil>"},
		"a later end":          {`"expiresAt": "2201-01-01T00:00:00Z"`, `"expiresAt": "2200-01-01T00:00:00Z"`, "exists: <nil>"},
		"the same person":      {`"email": "a@example.com", ` + password, `"email": "A@example.com", ` + password, "exists: <nil>"},
		"a namesake":           {`"email": "a@example.com", ` + password, `"email": "b@example.com", ` + password, "exists: its email or nickname is not the backup's"},
	} {
		r := &restorer{
			editor: &edit.Client{Mode: edit.ClientDryRun, Now: time.Now, Kube: fake.NewClientset(), Roster: rosterfake.NewSimpleClientset()}, directory: "people", secrets: sets.New[string](),
			file:     &file{Passwords: map[string]secretData{"passwords": {"jo": []byte("plum orbit")}}},
			existing: map[string]map[string]*edit.Document{"users": {"people/jo": jo(c.present)}},
		}
		done, err := r.user(t.Context(), jo(c.saved))
		if have := fmt.Sprintf("%s: %v", strings.Join(done, ", "), err); !strings.HasPrefix(have, c.want) {
			t.Errorf("%s: have %q, want %q", name, have, c.want)
		}
	}
}
