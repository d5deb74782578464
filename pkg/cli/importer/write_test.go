package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/kuberoster/roster/pkg/cli/importer/people"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

func editor(client *fake.Clientset, mode edit.Mode) edit.Client {
	return edit.Client{Kube: kubefake.NewClientset(), Roster: client, Now: func() time.Time { return now }, Mode: mode}
}

// The plan is made against an empty namespace, and jo appears before it is written.
func TestTheRulesHoldForAUserWhoAppearsMeanwhile(t *testing.T) {
	for file, want := range map[string]string{
		"username,nickname,active\njo,Jo,yes": "jo|Jo|jo@a.b|inactive",
		"email,nickname\njo@c.d,Jo":           "jo|jo@a.b|inactive",
	} {
		user := cluster(jo("email: jo@a.b, isActive: false")).Users["jo"]
		user.Namespace = "ns"
		clientset := fake.NewSimpleClientset(user)
		client := clientset.AdminV1()
		err := NewPlan(read(t, file, ReadOptions{}), Existing{}, Rules{Namespace: "ns", Now: now}).Apply(t.Context(), editor(clientset, edit.Store), nil)
		if got := describe(must(client.Users("ns").Get(t.Context(), "jo", metav1.GetOptions{}))); got != want || (err == nil) != strings.Contains(want, "|Jo|") {
			t.Errorf("%q gave %s, %v; want %s", file, got, err, want)
		}
	}
}

// A help desk may change the nickname of al, and may not give jo an identity.
func TestACallerWhoMayMakeOnlySomeChangesMakesNone(t *testing.T) {
	existing := cluster("{metadata: {name: al}}", jo(""))
	client := fake.NewSimpleClientset()
	client.PrependReactor("patch", "users", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch := action.(clienttesting.PatchActionImpl)
		if strings.Contains(string(patch.Patch), "identities") {
			return true, nil, apierrors.NewForbidden(patch.Resource.GroupResource(), patch.Name, errors.New("needs bind"))
		}
		if len(patch.PatchOptions.DryRun) == 0 {
			t.Errorf("%s was changed", patch.Name)
		}
		return true, existing.Users[patch.Name], nil
	})
	b := read(t, "username,nickname,GitHub\nal,Al,\njo,Jo,583231", ReadOptions{Identities: must(people.ParseIdentitySources([]string{"github=GitHub"}))})
	wantText(t, fmt.Sprint(NewPlan(b, existing, Rules{Now: now}).Apply(t.Context(), editor(client, edit.Store), nil)), "nothing was imported")
}

func TestApplyStops(t *testing.T) {
	file := "username\n"
	for i := range 500 {
		file += fmt.Sprintf("u%d\n", i)
	}
	plan := NewPlan(read(t, file, ReadOptions{}), Existing{}, Rules{Now: now})

	t.Run("when the server keeps failing", func(t *testing.T) {
		client := fake.NewSimpleClientset()
		client.PrependReactor("create", "users", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewServiceUnavailable("down")
		})
		err := plan.Apply(t.Context(), editor(client, edit.ServerDryRun), nil)
		if wantText(t, fmt.Sprint(err), "User u0: down"); len(client.Actions()) > maxFailures+workers {
			t.Errorf("made %d requests", len(client.Actions()))
		}
	})
	t.Run("when interrupted, after the objects in hand", func(t *testing.T) {
		client := fake.NewSimpleClientset()
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		var done atomic.Int64
		err := plan.Apply(ctx, editor(client, edit.ServerDryRun), func(ctx context.Context, _ Outcome) error {
			if interrupt(); ctx.Err() == nil {
				done.Add(1)
			}
			return nil
		})
		if wantText(t, fmt.Sprint(err), "canceled"); done.Load() > workers || int(done.Load()) != len(client.Actions()) {
			t.Errorf("finished %d of %d objects", done.Load(), len(client.Actions()))
		}
	})
}
