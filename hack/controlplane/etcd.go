package controlplane

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// FillEtcd raises the alarm that etcd raises at its quota: creates and updates fail, reads and deletes work.
func (c *ControlPlane) FillEtcd(ctx context.Context) error { return c.spaceAlarm(ctx, "ACTIVATE") }

// FreeEtcd undoes FillEtcd.
func (c *ControlPlane) FreeEtcd(ctx context.Context) error { return c.spaceAlarm(ctx, "DEACTIVATE") }

func (c *ControlPlane) spaceAlarm(ctx context.Context, action string) error {
	body := strings.NewReader(`{"alarm": "NOSPACE", "action": "` + action + `"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.EtcdURL+"/v3/maintenance/alarm", body)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("etcd answered %s: %s", response.Status, answer)
	}
	return err
}
