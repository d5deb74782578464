package validation

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type schema struct {
	Properties                         map[string]*schema
	Items                              *schema
	MaxLength, MaxItems, MaxProperties int
	Pattern                            string
}

// lookup finds a field of a CRD's spec by a path such as users.grants.name.
func lookup(t *testing.T, path string) *schema {
	t.Helper()
	steps := strings.Split(path, ".")
	data, err := os.ReadFile("../../../../artifacts/install/admin.kuberoster.io_" + steps[0] + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema schema }
			}
		}
	}
	if err := yaml.Unmarshal(data, &crd); err != nil {
		t.Fatal(err)
	}
	s := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	for _, step := range steps[1:] {
		if s.Items != nil {
			s = s.Items
		}
		s = s.Properties[step]
	}
	return s
}

func TestBoundsAreThoseOfTheCRDs(t *testing.T) {
	for path, want := range map[string]int{
		"users.nickname": maxNickname, "users.email": maxEmail, "users.tel": maxTel, "users.groups": MaxGroups,
		"users.identities": maxIdentities, "users.identities.email": maxEmail, "users.identities.subject": maxSubject, "users.identities.claims": maxClaims,
		"users.remoteGrants": MaxGrants, "groups.remoteGrants": MaxGrants, "users.remoteGrants.clusters": MaxClusters,
		"users.grants": MaxGrants, "groups.grants": MaxGrants, "users.grants.name": MaxGrantName,
		"users.grants.reason": maxReason, "users.grants.role": maxRole, "users.grants.clusterRole": maxRole, "users.grants.namespaces": MaxNamespaces,
		"groups.grants.namespaceSelector.matchLabels":             maxTerms,
		"groups.grants.namespaceSelector.matchExpressions":        maxTerms,
		"groups.grants.namespaceSelector.matchExpressions.values": maxValues,
		"groups.externalSubjects":                                 maxSubjects,
		"groups.externalSubjects.name":                            maxSubjectName,
	} {
		if s := lookup(t, path); s.MaxLength+s.MaxItems+s.MaxProperties != want {
			t.Errorf("%s: the CRD has %+v, and Go has %d", path, s, want)
		}
	}
	if got := lookup(t, "users.grants.role").Pattern; got != roleName.String() {
		t.Errorf("the CRD's pattern for a role is %s", got)
	}
}
