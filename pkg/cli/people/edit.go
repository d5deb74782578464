package people

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
)

// fieldManager must not start with "kubectl": Flux undoes what such managers write.
const fieldManager = "roster-cli"

// The controller's status writes, and other people's grants, cause conflicts.
var onConflict = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// editor changes its argument, and returns the patch that does the same or nil for no change.
type editor func(*adminv1.User) ([]operation, error)

// edit sends a JSON patch, so that the plugin comes to own only the fields that it changes and a
// server-side apply of the rest leaves them be. An update would respell other owners' dates, and so
// take them over; an apply would drop the grant that the last one added.
func (c *change) edit(ctx context.Context, name string, editor editor) (user *adminv1.User, clients *cli.Clients, err error) {
	err = retry.RetryOnConflict(onConflict, func() error {
		if user, clients, err = c.User(ctx, name); err != nil {
			return err
		}
		operations, err := editor(user)
		if err != nil || len(operations) == 0 || c.dryRun == cli.DryRunClient {
			return err
		}
		patch, err := json.Marshal(append(operations, operation{"replace", "/metadata/resourceVersion", user.ResourceVersion}))
		if err != nil {
			return err
		}
		options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: c.dryRun.Options()}
		user, err = clients.Roster.AdminV1().Users(user.Namespace).Patch(ctx, name, types.JSONPatchType, patch, options)
		return err
	})
	return user, clients, err
}

func grantPath(index int) string { return fmt.Sprintf("/spec/grants/%d", index) }

func grantField(name string) fieldpath.Path {
	return fieldpath.MakePathOrDie("spec", "grants", fieldpath.KeyByFields("name", name))
}

// applier returns the tool that applies a field from a manifest, and so will put it back, or "".
func applier(user *adminv1.User, field fieldpath.Path) string {
	for _, entry := range user.ManagedFields {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			continue
		}
		var owned fieldpath.Set
		if raw, err := entry.FieldsV1.MarshalJSON(); err == nil && owned.FromJSON(bytes.NewReader(raw)) == nil && owned.Has(field) {
			return entry.Manager
		}
	}
	return ""
}

func (c *change) warnApplied(applier, what string) {
	if applier != "" {
		c.Notef("Warning: %s applies %s from a manifest. Change it there too, or the next apply may undo this.", applier, what)
	}
}
