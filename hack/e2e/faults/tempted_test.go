package faults

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The small world soon grants everyone most things, which leaves little that was never granted. Each of
// these Users takes turns with a Group of the same name: the User is a member, or the Group has a grant,
// never both. They are half a turn apart, so whenever a watch stalls, it leaves one of them exposed.
var tempted = []string{"tempted-a", "tempted-b"}

func (r *run) createTempted() {
	for _, name := range tempted {
		r.CreateGroup(r.t, dir, name, adminv1.GroupSpec{})
		r.Onboard(r.t, dir, name, adminv1.UserSpec{})
	}
}

func (r *run) tempt(ctx context.Context, turn int64) error {
	api := r.Roster.AdminV1()
	for i, name := range tempted {
		membership, grant := "null", fmt.Sprintf(`[{"name":"bait","clusterRole":%q,"namespaces":[%q]}]`, model.SteadyRole, model.Steady)
		if (turn+int64(i))%2 == 0 {
			membership, grant = fmt.Sprintf(`[{"name":%q}]`, name), "null"
		}
		first := func() error {
			_, err := api.Users(dir).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"groups":`+membership+`}}`), metav1.PatchOptions{})
			return err
		}
		second := func() error {
			_, err := api.Groups(dir).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"grants":`+grant+`}}`), metav1.PatchOptions{})
			return err
		}
		// Whichever takes away goes first.
		if grant == "null" {
			first, second = second, first
		}
		if err := first(); err != nil {
			return err
		}
		if err := second(); err != nil {
			return err
		}
	}
	return nil
}
