package admission_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
)

func TestProtectedNamespaces(t *testing.T) {
	fallback := access.DefaultProtectedNamespaces()
	for expression, want := range map[string][]string{
		`["vault","infra-*"]`: {"vault", "infra-*"},
		`['*-system']`:        {"*-system"},
		`[]`:                  {},
		``:                    fallback,
		`['a'] + ['b']`:       fallback,
	} {
		policy := &admissionv1.ValidatingAdmissionPolicy{}
		policy.Spec.Variables = []admissionv1.Variable{{Name: "protectedNamespaces", Expression: expression}}
		if diff := cmp.Diff(want, admission.ProtectedNamespaces(policy)); diff != "" {
			t.Errorf("%s: %s", expression, diff)
		}
	}
	for _, policy := range []*admissionv1.ValidatingAdmissionPolicy{nil, {}} {
		if diff := cmp.Diff(fallback, admission.ProtectedNamespaces(policy)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheChartHasTheDefaultList(t *testing.T) {
	manifest, err := os.ReadFile("../../artifacts/install/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if want := `["` + strings.Join(access.DefaultProtectedNamespaces(), `","`) + `"]`; !strings.Contains(string(manifest), want) {
		t.Errorf("the policy lacks %s", want)
	}
	// A changed entry shows that the list is read from the policy, and is not the fallback.
	var policy admissionv1.ValidatingAdmissionPolicy
	if err := yaml.Unmarshal([]byte(strings.Replace(string(manifest), "kube-*", "changed", 1)), &policy); err != nil {
		t.Fatal(err)
	}
	if got := admission.ProtectedNamespaces(&policy); got[0] != "changed" {
		t.Errorf("read %q", got)
	}
}
