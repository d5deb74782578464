package admission

import (
	"bytes"
	"os"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
)

func TestCheckNoticesAPolicyThatIsSwitchedOff(t *testing.T) {
	type (
		policy  = admissionv1.ValidatingAdmissionPolicySpec
		binding = admissionv1.ValidatingAdmissionPolicyBindingSpec
	)
	shipped, err := os.ReadFile("../../artifacts/install/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	some := &metav1.LabelSelector{MatchLabels: map[string]string{"a": "b"}}
	for name, edit := range map[string]func(*policy, *binding){
		"as shipped":        func(*policy, *binding) {},
		"another directory": func(p *policy, _ *binding) { p.Variables[0].Expression = "'people'" },
		"fails open":        func(p *policy, _ *binding) { p.FailurePolicy = ptr.To(admissionv1.Ignore) },
		"no validations":    func(p *policy, _ *binding) { p.Validations = nil },
		"not Groups":        func(p *policy, _ *binding) { p.MatchConstraints.ResourceRules[0].Resources = []string{"users"} },
		"not requests": func(p *policy, _ *binding) {
			p.MatchConstraints.ResourceRules[1].Resources = p.MatchConstraints.ResourceRules[1].Resources[1:]
		},
		"not decisions": func(p *policy, _ *binding) {
			p.MatchConstraints.ResourceRules[1].Resources = []string{"accessrequests"}
		},
		"not member clusters": func(p *policy, _ *binding) {
			p.MatchConstraints.ResourceRules[1].Resources = []string{"accessrequests", "accessdecisions"}
		},
		"not their deletion": func(p *policy, _ *binding) {
			p.MatchConstraints.ResourceRules[1].Operations = p.MatchConstraints.ResourceRules[0].Operations
		},
		"not the deletion of Users": func(p *policy, _ *binding) {
			p.MatchConstraints.ResourceRules = p.MatchConstraints.ResourceRules[:2]
		},
		"a condition":     func(p *policy, _ *binding) { p.MatchConditions = make([]admissionv1.MatchCondition, 1) },
		"parameters":      func(p *policy, _ *binding) { p.ParamKind = &admissionv1.ParamKind{} },
		"some namespaces": func(p *policy, _ *binding) { p.MatchConstraints.NamespaceSelector = some },
		"some objects":    func(_ *policy, b *binding) { b.MatchResources = &admissionv1.MatchResources{ObjectSelector: some} },
		"only warns":      func(_ *policy, b *binding) { b.ValidationActions[0] = admissionv1.Warn },
		"another policy":  func(_ *policy, b *binding) { b.PolicyName = "other" },
	} {
		var p admissionv1.ValidatingAdmissionPolicy
		var b admissionv1.ValidatingAdmissionPolicyBinding
		documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(shipped))
		for p.Name == "" || b.Name == "" {
			var err error
			if p.Name == "" {
				err = documents.Decode(&p)
			} else {
				err = documents.Decode(&b)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		edit(&p.Spec, &b.Spec)
		if err := Check(&p, &b, "roster-users"); (err == nil) != (name == "as shipped") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
