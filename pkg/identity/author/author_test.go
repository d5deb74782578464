package author

import (
	"errors"
	"os"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func version(generation int64, annotation, manager string, second int64) *metav1.ObjectMeta {
	at := func(second int64) *metav1.Time { return new(metav1.NewTime(time.Unix(second, 0))) }
	return &metav1.ObjectMeta{UID: "u", Generation: generation, Annotations: map[string]string{Annotation: annotation}, ManagedFields: []metav1.ManagedFieldsEntry{
		{Manager: manager, Time: at(second), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)},
		{Manager: "labeller", Time: at(99), FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{}}`)},
	}}
}

func TestWhoMadeAChange(t *testing.T) {
	created := version(1, "1//alice", "roster-cli", 1)
	for name, tc := range map[string]struct {
		before, after *metav1.ObjectMeta
		want          string
	}{
		"created by the plugin":    {nil, created, "alice"},
		"created from an export":   {nil, version(1, "1//alice", "argocd-controller", 1), "argocd-controller (unverified)"},
		"changed by the plugin":    {created, version(2, "2/u/system:bob/x", "roster-cli", 1), "system:bob/x"},
		"changed by another tool":  {created, version(2, "1//alice", "kubectl-edit", 2), "kubectl-edit (unverified)"},
		"a copy of another object": {created, version(2, "2/other/bob", "flux", 2), "flux (unverified)"},
		"only a field removed":     {created, version(2, "1//alice", "roster-cli", 1), "unknown"},
		"two changes seen as one":  {created, version(3, "3/u/bob", "roster-cli", 2), "bob (unverified)"},
	} {
		for _, compacted := range []bool{false, true} {
			before, after := tc.before.DeepCopy(), tc.after.DeepCopy()
			if compacted {
				after.ManagedFields, after.Annotations = Compact(after), nil
			}
			have, _ := Of(after)
			if before != nil {
				have = Between(before, after)
			}
			if have.String() != tc.want {
				t.Errorf("%s (compacted: %t): have %s", name, compacted, have)
			}
		}
	}
}

func TestAStoredAuthorLoads(t *testing.T) {
	text, err := os.ReadFile("../../apis/admin/v1/testdata/user-signin-v1.yaml")
	user := &adminv1.User{}
	if err := errors.Join(err, yaml.UnmarshalStrict(text, user)); err != nil {
		t.Fatal(err)
	}
	if have, _ := Of(user); have != (Author{Name: "oidc:omar", Verified: true}) {
		t.Errorf("have %v", have)
	}
}
