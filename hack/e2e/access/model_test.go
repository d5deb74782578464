package access

import (
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
)

func TestAccessAgreesWithTheOracle(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	harness.Must(t, c.RestartControllerManager(t.Context()))
	c.RunController(t)
	world, err := model.NewWorld(t.Context(), c.ControlPlane, 1)
	harness.Must(t, err)
	for range 6 {
		for range 50 {
			harness.Must(t, world.Change(t.Context()))
		}
		time.Sleep(time.Until(world.LastExpiry))
		harness.Eventually(t, func() error { return world.Agrees(t.Context()) })
	}
}
