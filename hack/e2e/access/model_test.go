package access

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestAccessAgreesWithTheOracle(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	harness.Must(t, c.RestartControllerManager(t.Context()))
	c.RunController(t)
	world, err := model.NewWorld(t.Context(), c.ControlPlane, 1)
	harness.Must(t, err)
	for range 6 {
		for range 25 {
			harness.Must(t, errors.Join(world.Change(t.Context()), world.Change(t.Context()), world.ChangeRequests(t.Context())))
		}
		time.Sleep(time.Until(world.LastExpiry))
		harness.Eventually(t, func() error { return cmp.Or(world.RequestsAgree(t.Context(), true), world.Agrees(t.Context())) })
	}
	if !world.Phases.HasAll(adminv1.RequestActive, adminv1.RequestEnded) {
		t.Errorf("requests were only ever found %v", world.Phases.UnsortedList())
	}
}
