package v1

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// The fixtures are what users have stored. Add to them; never edit them.
func TestStoredObjectsLoadWhole(t *testing.T) {
	for file, object := range map[string]runtime.Object{
		"testdata/user-v1.yaml":                 &User{},
		"testdata/group-v1.yaml":                &Group{},
		"testdata/group-requests-v1.yaml":       &Group{},
		"testdata/user-remote-v1.yaml":          &User{},
		"testdata/user-copy-v1.yaml":            &User{},
		"testdata/user-identities-v1.yaml":      &User{},
		"testdata/user-signin-v1.yaml":          &User{},
		"testdata/group-remote-v1.yaml":         &Group{},
		"testdata/group-copy-v1.yaml":           &Group{},
		"testdata/accessrequest-ended-v1.yaml":  &AccessRequest{},
		"testdata/membercluster-v1.yaml":        &MemberCluster{},
		"testdata/membercluster-counts-v1.yaml": &MemberCluster{},
		"testdata/accessrequest-v1.yaml":        &AccessRequest{},
		"testdata/accessdecision-v1.yaml":       &AccessDecision{},
	} {
		stored, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if err := yaml.UnmarshalStrict(stored, object); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		written, err := yaml.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := yaml.YAMLToJSON(stored)
		if have, _ := yaml.YAMLToJSON(written); string(have) != string(want) {
			t.Errorf("%s came back as\n%s", file, written)
		}
	}
}
