package admission_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"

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
