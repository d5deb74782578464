// Package admission recognises the ValidatingAdmissionPolicy that keeps the author of a User or Group
// from granting more than RBAC would let them. The policy itself is in artifacts/chart.
package admission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Name is the name of both the policy and its binding.
const Name = adminv1.PolicyName

// Directory returns the directory namespace that the policy names, or "".
func Directory(policy *admissionv1.ValidatingAdmissionPolicy) string {
	for _, variable := range policy.Spec.Variables {
		if variable.Name == "directory" {
			return strings.Trim(variable.Expression, "'\" \n")
		}
	}
	return ""
}

// Check returns why the policy and its binding, either of which may be nil, do not guard the
// directory. It catches the ways to switch a policy off; it cannot judge edited expressions.
func Check(policy *admissionv1.ValidatingAdmissionPolicy, binding *admissionv1.ValidatingAdmissionPolicyBinding, directory string) error {
	switch {
	case policy == nil:
		return errors.New("the ValidatingAdmissionPolicy " + Name + " is not installed")
	case binding == nil:
		return errors.New("the ValidatingAdmissionPolicyBinding " + Name + " is not installed")
	case Directory(policy) != directory:
		return fmt.Errorf("the admission policy guards the directory %q, not %q", Directory(policy), directory)
	case len(policy.Spec.Validations) == 0,
		policy.Spec.FailurePolicy != nil && *policy.Spec.FailurePolicy != admissionv1.Fail,
		binding.Spec.PolicyName != Name,
		!slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny):
		return errors.New("the admission policy does not deny")
	case !covers(policy.Spec.MatchConstraints), policy.Spec.ParamKind != nil, len(policy.Spec.MatchConditions) > 0, exempts(policy.Spec.MatchConstraints), exempts(binding.Spec.MatchResources),
		binding.Spec.MatchResources != nil && len(binding.Spec.MatchResources.ResourceRules) > 0:
		return errors.New("the admission policy exempts some requests")
	}
	return nil
}

func covers(match *admissionv1.MatchResources) bool {
	return match != nil && judges(match, []string{"users", "groups"}, admissionv1.Create, admissionv1.Update) &&
		judges(match, []string{"users"}, admissionv1.Delete) &&
		judges(match, []string{"accessrequests", "accessdecisions", "memberclusters"}, admissionv1.Create, admissionv1.Update, admissionv1.Delete)
}

func judges(match *admissionv1.MatchResources, resources []string, operations ...admissionv1.OperationType) bool {
	return slices.ContainsFunc(match.ResourceRules, func(rule admissionv1.NamedRuleWithOperations) bool {
		return len(rule.ResourceNames) == 0 && slices.Contains(rule.APIGroups, adminv1.GroupName) && slices.Contains(rule.APIVersions, "*") &&
			sets.New(rule.Operations...).HasAll(operations...) && sets.New(rule.Resources...).HasAll(resources...) &&
			(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
	})
}

func exempts(match *admissionv1.MatchResources) bool {
	return match != nil && (len(match.ExcludeResourceRules) > 0 || match.NamespaceSelector.Size() > 0 || match.ObjectSelector.Size() > 0)
}
