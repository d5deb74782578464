// Package edit changes Users and Groups, and waits until what a change takes away has gone. A caller
// changes a copy of the object, and only the difference is sent.
package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
)

// defaultManager must not start with "kubectl": Flux undoes what such managers write.
const defaultManager = "roster-cli"

// The controller's status writes, and other people's grants, cause conflicts.
var onConflict = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}

// Mode says how far a write goes.
type Mode int

const (
	// Store makes the change.
	Store Mode = iota
	// ServerDryRun has the API server check the change and store nothing.
	ServerDryRun
	// ClientDryRun sends no write.
	ClientDryRun
)

// Client edits with its clients' permissions. It is safe for concurrent use.
type Client struct {
	Kube   kubernetes.Interface
	Roster versioned.Interface
	Now    func() time.Time
	Mode   Mode
	// Manager is the field manager, or empty for the plugin's.
	Manager string
	// Caller, if set, returns the username that changes are signed with.
	Caller func(context.Context) string
	// Directory, if set, returns the directory namespace, or "" if the caller may not know. Changes there are
	// then followed into member clusters.
	Directory func(context.Context) (string, error)
	// OnHub says that a change is known to concern member clusters.
	OnHub bool
	// Timeout bounds each wait. Zero means that the caller asked not to wait.
	Timeout time.Duration
}

// Result is a change that was made.
type Result[T any] struct {
	// After is the object as the server has it.
	Before, After T
	Changed       bool
	// Applied lists the changed fields that a manifest will put back.
	Applied []Applied
}

// CreateUser creates a User.
func (c *Client) CreateUser(ctx context.Context, user *adminv1.User) (*adminv1.User, error) {
	result, err := write(ctx, c, c.users(user), nil, user)
	return result.After, err
}

// CreateGroup creates a Group.
func (c *Client) CreateGroup(ctx context.Context, group *adminv1.Group) (*adminv1.Group, error) {
	result, err := write(ctx, c, c.groups(group), nil, group)
	return result.After, err
}

// ChangeGroup stores what change makes of a copy of the Group. If another writer came first, change
// runs again on the new version.
func (c *Client) ChangeGroup(ctx context.Context, group *adminv1.Group, change func(*adminv1.Group) error) (Result[*adminv1.Group], error) {
	return update(ctx, c, c.groups(group), group, func(before, after *adminv1.Group) error {
		err := change(after)
		if err == nil && before.Spec.CopyOf != nil && !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
			err = changeOnHub(before.Spec.CopyOf)
		}
		return err
	})
}

// DeleteUser deletes the User, but not a later one of its name.
func (c *Client) DeleteUser(ctx context.Context, user *adminv1.User) error {
	if user.Spec.CopyOf != nil {
		return changeOnHub(user.Spec.CopyOf)
	}
	if c.Mode == ClientDryRun {
		return nil
	}
	return c.Roster.AdminV1().Users(user.Namespace).Delete(ctx, user.Name, c.deleting(user))
}

var errCopy = errors.New("it is a copy, and its hub undoes every change but a suspension")

// changeOnHub names the hub by all that a member knows of it.
func changeOnHub(original *adminv1.Original) error {
	return fmt.Errorf("%w; do this on the hub, the cluster whose namespace %s has the UID %s", errCopy, adminv1.SystemNamespace, original.Hub)
}

// object is a User or a Group.
type object[T any] interface {
	comparable
	metav1.Object
	DeepCopy() T
}

type resource[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

func (c *Client) users(beside metav1.Object) resource[*adminv1.User] {
	return c.Roster.AdminV1().Users(beside.GetNamespace())
}

func (c *Client) groups(beside metav1.Object) resource[*adminv1.Group] {
	return c.Roster.AdminV1().Groups(beside.GetNamespace())
}

func update[T object[T]](ctx context.Context, c *Client, api resource[T], before T, change func(before, after T) error) (result Result[T], err error) {
	stale := false
	err = retry.RetryOnConflict(onConflict, func() (err error) {
		if stale {
			if before, err = reread(ctx, api, before); err != nil {
				return err
			}
		}
		stale = true
		after := before.DeepCopy()
		if err := change(before, after); err != nil {
			return err
		}
		result, err = write(ctx, c, api, before, after)
		return err
	})
	return result, err
}

// write is the one place that sends a User or Group to the server. With a nil before, it creates.
func write[T object[T]](ctx context.Context, c *Client, api resource[T], before, after T) (result Result[T], err error) {
	var none T
	manager := cmp.Or(c.Manager, defaultManager)
	result = Result[T]{Before: before, After: after, Changed: true}
	if before == none {
		if c.Mode != ClientDryRun {
			result.After, err = api.Create(ctx, signed(ctx, c, after, true), metav1.CreateOptions{FieldManager: manager, DryRun: c.dryRun()})
		}
		return result, err
	}

	p, err := diff(before, after)
	if err != nil || len(p.operations) == 0 {
		return Result[T]{Before: before, After: before}, err
	}
	if result.Applied = applied(before, p.fields); c.Mode == ClientDryRun {
		return result, nil
	}
	if p.changesSpec() {
		if p, err = diff(before, signed(ctx, c, after, false)); err != nil {
			return result, err
		}
	}
	// The patch counts places in lists, so it fits only the version that it was made from.
	version, err := json.Marshal(before.GetResourceVersion())
	if err != nil {
		return result, err
	}
	body, err := json.Marshal(append(p.operations, operation{"replace", "/metadata/resourceVersion", version}))
	if err != nil {
		return result, err
	}
	result.After, err = api.Patch(ctx, before.GetName(), types.JSONPatchType, body, metav1.PatchOptions{FieldManager: manager, DryRun: c.dryRun()})
	if apierrors.IsInvalid(err) {
		// If a list has shrunk meanwhile, the patch fails before the server compares the versions.
		if latest, readErr := api.Get(ctx, before.GetName(), metav1.GetOptions{}); readErr == nil && latest.GetResourceVersion() != before.GetResourceVersion() {
			err = apierrors.NewConflict(schema.GroupResource{}, before.GetName(), err)
		}
	}
	return result, err
}

// reread never returns a later object of the same name.
func reread[T object[T]](ctx context.Context, api resource[T], old T) (T, error) {
	latest, err := api.Get(ctx, old.GetName(), metav1.GetOptions{})
	if err == nil && latest.GetUID() != old.GetUID() {
		err = fmt.Errorf("%s was deleted and created again meanwhile", old.GetName())
	}
	if err != nil {
		return old, err
	}
	return latest, nil
}

func (c *Client) dryRun() []string {
	if c.Mode == Store {
		return nil
	}
	return []string{metav1.DryRunAll}
}

func (c *Client) deleting(object metav1.Object) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(object.GetUID())), DryRun: c.dryRun()}
}
