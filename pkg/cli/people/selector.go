package people

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals:       metav1.LabelSelectorOpIn,
	selection.DoubleEquals: metav1.LabelSelectorOpIn,
	selection.In:           metav1.LabelSelectorOpIn,
	selection.NotEquals:    metav1.LabelSelectorOpNotIn,
	selection.NotIn:        metav1.LabelSelectorOpNotIn,
	selection.Exists:       metav1.LabelSelectorOpExists,
	selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// parseSelector reads kubectl's selector syntax. The stock conversion keeps only the last of two values
// for one key, which would match more than was asked.
func parseSelector(text string) (*adminv1.NamespaceSelector, error) {
	terms, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	selector := &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{}}
	positive := false
	for _, term := range terms {
		operator, ok := operators[term.Operator()]
		if !ok {
			return nil, fmt.Errorf("%q: a grant cannot compare numbers", term.String())
		}
		positive = positive || operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpExists
		requirement := adminv1.LabelRequirement{Key: term.Key(), Operator: operator}
		for _, value := range term.Values().List() {
			requirement.Values = append(requirement.Values, adminv1.LabelValue(value))
		}
		if _, taken := selector.MatchLabels[term.Key()]; !taken && operator == metav1.LabelSelectorOpIn && len(requirement.Values) == 1 {
			selector.MatchLabels[term.Key()] = requirement.Values[0]
		} else {
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
	}
	if !positive {
		return nil, errors.New("name a label that the namespaces must have, such as team=web; for every namespace use --in '*'")
	}
	return selector, nil
}
