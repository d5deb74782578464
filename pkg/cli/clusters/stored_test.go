package clusters

import (
	"fmt"
	"os"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/member"
)

func TestStoredHubRole(t *testing.T) {
	data, err := os.ReadFile("testdata/hub-role-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict(data, &role); err != nil {
		t.Fatal(err)
	}
	const hub = "7d1f0c52-9a3e-4b68-8c47-2e5f6a7b8c9d"
	for want, credential := range map[string]*member.Credential{
		"true <nil>": {Hub: hub, Name: "staging"},
		"false that cluster is already a member, as staging": {Hub: hub, Name: "prod"},
		"false the member belongs to another hub":            {Hub: "another", Name: "staging"},
	} {
		j := &joining{member: &cli.Clients{Kube: fake.NewClientset(&role)}, credential: credential}
		joined, err := j.checkItsHub(t.Context())
		if have := fmt.Sprint(joined, " ", err); !strings.HasPrefix(have, want) {
			t.Errorf("have %q, want %q", have, want)
		}
	}
}
