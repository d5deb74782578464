package main

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// withEndingAccess starts a controller with three ways for access to dev to end at the returned time.
// bob's does not end.
func (f *fixture) withEndingAccess() time.Time {
	end := &metav1.Time{Time: time.Now().Add(time.Hour)}
	own, member, whole, group := viewer(), memberOf("web"), viewer(), viewer()
	own.Grants[0].ExpiresAt, member.Groups[0].ExpiresAt, whole.ExpiresAt, group.Grants[0].ExpiresAt = end, end, end, end
	f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants})
	f.addGroup("guests", adminv1.GroupSpec{Grants: group.Grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "User", Name: "oidc:guest"}}})
	for name, spec := range map[string]adminv1.UserSpec{"own": own, "swapped": own, "member": member, "whole": whole, "guest": memberOf("guests"), "bob": viewer()} {
		f.addUser(name, *spec.DeepCopy())
	}
	f.start()
	return end.Time
}

func (f *fixture) dropEveryEnd() {
	f.editUser("own", func(u *adminv1.User) { u.Spec.Grants[0].ExpiresAt = nil })
	f.editUser("swapped", func(u *adminv1.User) { u.Spec.Groups = memberOf("web").Groups })
	f.editUser("member", func(u *adminv1.User) { u.Spec.Groups[0].ExpiresAt.Time = time.Now().AddDate(1, 0, 0) })
	f.editUser("whole", func(u *adminv1.User) { u.Spec.ExpiresAt = nil })
	f.editGroup("guests", func(g *adminv1.Group) { g.Spec.Grants[0].ExpiresAt = nil })
}

var everyone = []string{"bob", "guest", "member", "oidc:guest", "own", "swapped", "whole"}

func TestWithoutThePolicyNothingIsLengthened(t *testing.T) {
	for name, restart := range map[string]bool{"running": false, "restarted": true} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				end := f.withEndingAccess()
				must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
				f.dropEveryEnd()
				if restart {
					f.stop()
					f.start()
				}
				f.wait(time.Until(end) - time.Millisecond)
				f.expectBound(everyone...)
				f.expectReady("own", adminv1.ReasonPolicyMissing)
				f.wait(time.Millisecond)
				f.expectBound("bob")

				must(f.t, f.kube.Tracker().Add(policy()[0]))
				f.wait(time.Second)
				f.expectBound(everyone...)
			})
		})
	}
}

func TestAnExtensionDuringDowntimeInterruptsNobody(t *testing.T) {
	test(t, func(f *fixture) {
		f.withEndingAccess()
		f.stop()
		f.dropEveryEnd()
		f.wait(2 * time.Hour)
		f.start()
		f.expectBound(everyone...)
		f.expectEvents()
	})
}

func TestAFailingRevocationIsNeverReady(t *testing.T) {
	for name, c := range map[string]struct {
		refuse string
		revoke func(*fixture)
		left   string
		then   string
	}{
		"grant dropped": {"delete rolebindings", func(f *fixture) { f.editGroup("web", func(g *adminv1.Group) { g.Spec.Grants = nil }) },
			"ClusterRole view in dev is still bound", adminv1.ReasonReady},
		"grant expired": {"delete rolebindings", func(f *fixture) { f.wait(time.Hour) }, "ClusterRole view in dev is still bound", adminv1.ReasonReady},
		"membership dropped": {"delete rolebindings", func(f *fixture) { f.editUser("ci", func(u *adminv1.User) { u.Spec.Groups = nil }) },
			"ClusterRole view in dev is still bound", adminv1.ReasonReady},
		"suspended, binding stays": {"delete rolebindings", func(f *fixture) { f.editUser("ci", func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) }) },
			"ClusterRole view in dev is still bound", adminv1.ReasonInactive},
		"suspended, account stays": {"delete serviceaccounts", func(f *fixture) { f.editUser("ci", func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) }) },
			"the ServiceAccount is not deleted", adminv1.ReasonInactive},
		"kubeconfig dropped": {"delete secrets", func(f *fixture) { f.editUser("ci", func(u *adminv1.User) { u.Spec.KubeconfigSecret = nil }) },
			"the sessions of the former kubeconfigSecret", adminv1.ReasonReady},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				grants, spec := viewer().Grants, memberOf("web")
				grants[0].ExpiresAt, spec.KubeconfigSecret = &metav1.Time{Time: time.Now().Add(time.Hour)}, &adminv1.KubeconfigSecret{Name: "ci-config", ExpirationSeconds: 86400}
				f.addGroup("web", adminv1.GroupSpec{Grants: grants})
				f.addUser("ci", spec)
				f.start()
				f.refuse.Store(c.refuse)
				c.revoke(f)
				f.wait(3 * time.Second)
				f.expectReady("ci", adminv1.ReasonRevocationPending)
				if message := meta.FindStatusCondition(f.user("ci").Status.Conditions, adminv1.ConditionReady).Message; !strings.HasPrefix(message, c.left) || !strings.HasSuffix(message, errRefused.Error()) {
					f.t.Errorf("the message is %q", message)
				}
				f.refuse.Store("")
				f.wait(4 * time.Second)
				f.expectReady("ci", c.then)
			})
		})
	}
}

func TestASuspensionIsNotDoneWhileAnUnseenAccountExists(t *testing.T) {
	test(t, func(f *fixture) {
		f.kube.PrependWatchReactor("serviceaccounts", clienttesting.DefaultWatchReactor(watch.NewFake(), nil))
		f.start()
		f.addUser("alice", viewer())
		f.wait(time.Second)
		f.editUser("alice", func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) })
		f.wait(time.Minute)
		if f.expectReady("alice", adminv1.ReasonRevocationPending); f.user("alice").Status.ServiceAccount != "alice" {
			f.t.Error("status would let her return with the same ServiceAccount")
		}
	})
}

func TestAGroupIsReadyOnlyOnceWhatItDroppedIsGone(t *testing.T) {
	for name, drop := range map[string]func(*adminv1.Group){
		"grant":            func(g *adminv1.Group) { g.Spec.Grants = nil },
		"external subject": func(g *adminv1.Group) { g.Spec.ExternalSubjects = nil },
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				expect := func(reason string) {
					f.t.Helper()
					if ready := meta.FindStatusCondition(f.group("web").Status.Conditions, adminv1.ConditionReady); ready == nil || ready.Reason != reason {
						f.t.Fatalf("Ready is %+v, want %s", ready, reason)
					}
				}
				f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:web"}}})
				f.addUser("alice", memberOf("web"))
				f.addUser("bob", viewer())
				f.start()
				f.wait(time.Second)
				expect(adminv1.ReasonReady)
				f.refuse.Store("update rolebindings")
				f.editGroup("web", drop)
				f.wait(2 * time.Second)
				expect(adminv1.ReasonRevocationPending)
				f.refuse.Store("")
				f.wait(4 * time.Second)
				expect(adminv1.ReasonReady)
			})
		})
	}
}
