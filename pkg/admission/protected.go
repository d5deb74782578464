package admission

import (
	"encoding/json"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/kuberoster/roster/pkg/access"
)

// ProtectedNamespaces returns the names and globs of the namespaces that no pattern matches. It returns
// the default list if the policy is nil, or has no such list.
func ProtectedNamespaces(policy *admissionv1.ValidatingAdmissionPolicy) []string {
	if policy != nil {
		for _, variable := range policy.Spec.Variables {
			var list []string
			literal := strings.ReplaceAll(variable.Expression, "'", `"`) // CEL takes either quote.
			if variable.Name == "protectedNamespaces" && json.Unmarshal([]byte(literal), &list) == nil && list != nil {
				return list
			}
		}
	}
	return access.DefaultProtectedNamespaces()
}
