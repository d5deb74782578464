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

func TestEndingTokensAgainTakesNoOldStatusForAConfirmation(t *testing.T) {
	for name, c := range map[string]struct {
		hub, readOnly bool
		want          string
	}{
		"a hub":                        {hub: true, want: "prod has not confirmed"},
		"a caller who may not mark it": {hub: true, readOnly: true, want: "cannot tell"},
		"a single cluster":             {readOnly: true, want: "<nil>"},
	} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "lena", ResourceVersion: "5"}}
		prod := &adminv1.MemberCluster{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: "prod"}}
		prod.Status.Seen.Users = user.ResourceVersion
		roster := rosterfake.NewSimpleClientset(user)
		if c.hub {
			roster = rosterfake.NewSimpleClientset(user, prod)
		}
		roster.PrependReactor("patch", "users", func(action clienttesting.Action) (bool, runtime.Object, error) {
			if c.readOnly {
				return true, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("no"))
			}
			return true, &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: user.Name, ResourceVersion: "6"}}, nil
		})
		editor := Client{
			Kube: kubefake.NewClientset(), Roster: roster, Now: time.Now, Timeout: time.Nanosecond,
			Directory: func(context.Context) (string, error) { return user.Namespace, nil },
		}
		_, accountErr := editor.EndAccount(t.Context(), user)
		for _, err := range []error{accountErr, editor.AwaitSessionCopiesEnded(t.Context(), user, nil)} {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s: have %v, want %q", name, err, c.want)
			}
		}
	}
}

func TestACopyIsOnlySuspended(t *testing.T) {
	ctx, name, original := t.Context(), metav1.ObjectMeta{Namespace: "people", Name: "lena"}, &adminv1.Original{Hub: "the-hubs-uid"}
	user := &adminv1.User{ObjectMeta: name, Spec: adminv1.UserSpec{CopyOf: original, Groups: []adminv1.Membership{{Name: "web"}}}}
	group := &adminv1.Group{ObjectMeta: name, Spec: adminv1.GroupSpec{CopyOf: original, Grants: []adminv1.Grant{{Name: "work"}}}}
	kube, roster := kubefake.NewClientset(), rosterfake.NewSimpleClientset(user, group)
	editor := Client{Kube: kube, Roster: roster, Now: time.Now}
	_, leaveErr := editor.ChangeUser(ctx, user, func(user *adminv1.User) error { return Leave(user, "web") })
	_, dropErr := editor.ChangeGroup(ctx, group, func(group *adminv1.Group) error { return GroupGrants(group).Drop("work") })
	_, expireErr := editor.Deactivate(ctx, user, func(user *adminv1.User) error {
		user.Spec.ExpiresAt = &metav1.Time{Time: time.Unix(1, 0)}
		return nil
	})
	for _, err := range []error{leaveErr, dropErr, expireErr, editor.DeleteUser(ctx, user)} {
		if !strings.Contains(fmt.Sprint(err), "the-hubs-uid") {
			t.Errorf("have %v", err)
		}
	}
	if actions := append(kube.Actions(), roster.Actions()...); len(actions) > 0 {
		t.Errorf("have %v", actions)
	}
}
