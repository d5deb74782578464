package access

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// No schema reaches into metadata, and a help desk may write it.
func TestOddMetadataStopsNoRevocation(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	controller := c.RunController(t)
	desk := author(t, c, "desk", grant("roster-help-desk", dir)).AdminV1().RESTClient()
	watched, listed := c.Onboard(t, dir, "watched", with(grant("view", "default"))), c.Onboard(t, dir, "listed", with(grant("view", "default")))

	// The entry also owns isActive, so that a suspension changes it.
	create := func(name, time string, depth int) error {
		return desk.Post().Namespace(dir).Resource("users").Body(fmt.Appendf(nil, `{"apiVersion":"admin.kuberoster.io/v1","kind":"User",
			"metadata":{"name":%q,"managedFields":[{"manager":"odd","operation":"Update","apiVersion":"admin.kuberoster.io/v1","time":%q,
			"fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:isActive":{}},"f:x":%s{}%s}}]}}`,
			name, time, strings.Repeat(`{"f:x":`, depth-1), strings.Repeat("}", depth-1))).Do(t.Context()).Error()
	}
	// With the five levels around it, this is as deep as the API server goes.
	createDeep := func() error { return create("deep", "2030-01-01T00:00:00Z", 9995) }
	if err := createDeep(); err == nil || !strings.Contains(err.Error(), "nests deeper") {
		t.Fatalf("want a refusal, have %v", err)
	}
	// In UTC, neither of these years has four digits.
	harness.Must(t, create("late", "9999-12-31T23:59:59-23:00", 1))
	harness.Must(t, create("early", "0000-01-01T00:00:00+23:00", 1))
	c.Run(t, "delete", "validatingadmissionpolicybinding", "roster")
	harness.Eventually(t, createDeep)

	c.PatchUser(t, dir, "watched", `{"spec":{"grants":null}}`)
	c.WaitStatus(t, watched, harness.Pods("default"), forbidden)

	// Nor does it shield its own User once the policy is back.
	c.Run(t, "apply", "-k", "artifacts/install")
	harness.Eventually(t, func() error {
		if err := createDeep(); err == nil || !strings.Contains(err.Error(), "nests deeper") {
			return errors.Join(err, errors.New("the policy is not back"))
		}
		return nil
	})
	c.PatchUser(t, dir, "deep", `{"spec":{"isActive":false}}`)
	c.WaitNoServiceAccount(t, dir, "deep")

	server, err := c.Kube.Discovery().ServerVersion()
	harness.Must(t, err)
	if version.MustParse(server.GitVersion).LessThan(version.MajorMinor(1, 33)) {
		// These encode a list whole, and so cannot serve one while that User exists.
		c.DeleteUser(t, dir, "deep")
	}
	controller.Kill()
	c.PatchUser(t, dir, "listed", `{"spec":{"grants":null}}`)
	c.RunController(t)
	c.WaitStatus(t, listed, harness.Pods("default"), forbidden)
}
