package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Two Users check, at every turn of the run, what must hold even in the middle of a fault.
const (
	truthful = "truthful"
	returner = "returner"
)

func (r *run) patchUser(ctx context.Context, name, spec string) error {
	_, err := r.Roster.AdminV1().Users(dir).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{})
	return err
}

// checkReady fails if a User is Ready with a grant that it has lost still bound. Then it changes the grant again.
func (r *run) checkReady(ctx context.Context) error {
	user, err := r.Roster.AdminV1().Users(dir).Get(ctx, truthful, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if ready := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionReady); ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != user.Generation {
		return nil
	}
	if len(user.Spec.Grants) > 0 {
		return r.patchUser(ctx, truthful, `{"grants":null}`)
	}
	bindings, err := r.Kube.RbacV1().RoleBindings(model.Steady).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, binding := range bindings.Items {
		if slices.ContainsFunc(factsOf(&binding), func(fact model.Fact) bool { return fact.Who == model.AccountName(dir, truthful) }) {
			return fmt.Errorf("%s is Ready while %s still has it", truthful, binding.Name)
		}
	}
	r.checks.Add(1)
	return r.patchUser(ctx, truthful, fmt.Sprintf(`{"grants":[{"name":"a","clusterRole":%q,"namespaces":[%q]}]}`, model.SteadyRole, model.Steady))
}

// checkReturn suspends a User and at once takes that back. The ServiceAccount must never survive both.
func (r *run) checkReturn(ctx context.Context) error {
	if !r.policyUp.TryRLock() {
		return nil
	}
	defer r.policyUp.RUnlock()
	account := func() (types.UID, error) {
		sa, err := r.Kube.CoreV1().ServiceAccounts(dir).Get(ctx, returner, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return "", nil
		}
		return sa.UID, err
	}
	before, err := account()
	if err == nil && before != "" {
		err = r.patchUser(ctx, returner, `{"isActive":false}`)
	}
	if err != nil {
		return err
	}
	if err := r.patchUser(ctx, returner, `{"isActive":true}`); err != nil {
		if strings.Contains(err.Error(), "has not carried out") {
			return nil
		}
		return err
	}
	after, err := account()
	if before != "" && after == before {
		return errors.New("a ServiceAccount has outlived a suspension")
	}
	return err
}
