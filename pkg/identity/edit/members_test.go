package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
)

func TestAMemberIsWaitedForWheneverItMayHaveACopy(t *testing.T) {
	for name, c := range map[string]struct {
		directory, namespace string
		remote, forbidden    bool
		want                 string
	}{
		"the directory":                    {directory: "people", namespace: "people", want: "prod has not confirmed"},
		"a tenant":                         {directory: "people", namespace: "team", want: "<nil>"},
		"a directory that must be guessed": {namespace: "people", remote: true, want: "prod has not confirmed"},
		"a tenant's own change":            {namespace: "team", remote: true, forbidden: true, want: "<nil>"},
		"a role for a single cluster":      {namespace: adminv1.DefaultDirectory, forbidden: true, want: "<nil>"},
		"such a role on a hub":             {namespace: adminv1.DefaultDirectory, remote: true, forbidden: true, want: "you cannot see"},
	} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "lena", ResourceVersion: "5"}}
		if c.remote {
			user.Spec.RemoteGrants = []adminv1.RemoteGrant{{Clusters: []string{"prod"}}}
		}
		roster := rosterfake.NewSimpleClientset(user, &adminv1.MemberCluster{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: "prod"}})
		roster.PrependReactor("list", "memberclusters", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return c.forbidden, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("no"))
		})
		editor := Client{
			Kube: kubefake.NewClientset(), Roster: roster, Now: time.Now, Timeout: time.Nanosecond,
			Directory: func(context.Context) (string, error) { return c.directory, nil },
		}
		if err := editor.AwaitCopiesEnded(t.Context(), user); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: have %v, want %q", name, err, c.want)
		}
	}
}

func TestEndingAnAccountAgainTakesNoOldStatusForAConfirmation(t *testing.T) {
	for reported, want := range map[string]string{"lena": "prod has not confirmed", "": "<nil>"} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "lena", ResourceVersion: "5"}}
		prod := &adminv1.MemberCluster{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: "prod"}}
		user.Status.ServiceAccount, prod.Status.Seen.Users = reported, user.ResourceVersion
		editor := Client{
			Kube: kubefake.NewClientset(), Roster: rosterfake.NewSimpleClientset(user, prod), Now: time.Now, Timeout: time.Nanosecond,
			Directory: func(context.Context) (string, error) { return user.Namespace, nil },
		}
		if _, err := editor.EndAccount(t.Context(), user); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with status.serviceAccount %q: have %v, want %q", reported, err, want)
		}
	}
}

func TestACopyIsNotDeleted(t *testing.T) {
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "lena"}, Spec: adminv1.UserSpec{CopyOf: &adminv1.Original{Hub: "hub"}}}
	roster := rosterfake.NewSimpleClientset(user)
	editor := Client{Roster: roster}
	if err := editor.DeleteUser(t.Context(), user); !strings.Contains(fmt.Sprint(err), "on the hub") || len(roster.Actions()) > 0 {
		t.Errorf("have %v after %v", err, roster.Actions())
	}
}
