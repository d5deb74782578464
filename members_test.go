package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
)

var clustersResource = adminv1.SchemeGroupVersion.WithResource("memberclusters")

// fleet is a hub with one member, prod. Both run the whole controller.
type fleet struct {
	*fixture
	prod *fixture
	// refusing is a "verb resource" of Roster's that fails in prod, if set. loseReply stores it all the same.
	refusing  atomic.Value
	loseReply atomic.Bool
	serving   sync.Mutex
}

func testFleet(t *testing.T, body func(*fleet)) {
	test(t, func(hub *fixture) {
		f := &fleet{fixture: hub, prod: &fixture{t: hub.t, server: newServer(hub.t), events: record.NewFakeRecorder(100)}}
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: "roster-hub"}}
		for _, object := range append(policy(), namespace("dev", nil), clusterRole("view"), clusterRole("edit"), account) {
			must(f.t, f.prod.kube.Tracker().Add(object))
		}
		must(f.t, f.kube.Tracker().Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: adminv1.SystemNamespace, UID: "hub"}}))
		f.prod.roster.PrependReactor("*", "*", f.serveCopies)
		f.roster.PrependReactor("*", "memberclusters", f.write)
		f.roster.PrependReactor("update", "memberclusters", clienttesting.ObjectReaction(f.roster.Tracker()))
		f.connect = func(credential *member.Credential) (*member.Client, error) {
			return &member.Client{Credential: credential, Kube: f.prod.kube, Roster: f.prod.roster}, nil
		}
		f.prod.start()
		f.start()
		body(f)
	})
}

// serveCopies gives the hub's writes the UIDs, generations and resourceVersions that a server would, in one step.
func (f *fleet) serveCopies(action clienttesting.Action) (_ bool, stored runtime.Object, err error) {
	f.serving.Lock()
	defer f.serving.Unlock()
	verb, resource, tracker := action.GetVerb(), action.GetResource(), f.prod.roster.Tracker()
	refuse := f.refusing.Load() == verb+" "+resource.Resource
	stamp := func() {
		object := stored.(metav1.Object)
		object.SetUID(cmp.Or(object.GetUID(), uuid.NewUUID()))
		object.SetGeneration(object.GetGeneration() + 1)
		object.SetResourceVersion(f.prod.nextVersion(resource.Resource))
	}
	switch {
	case refuse && !f.loseReply.Load():
		return true, nil, errRefused
	case verb == "update":
		return f.prod.writeStatus(action)
	case verb == "create":
		stored = action.(clienttesting.CreateAction).GetObject()
		stamp()
		err = tracker.Create(resource, stored, dir)
	case verb == "patch":
		// In a tracker of its own, so that no watch sees the new spec with the old generation.
		scratch := rosterfake.NewSimpleClientset().Tracker()
		if stored, err = tracker.Get(resource, dir, action.(clienttesting.PatchAction).GetName()); err != nil {
			return true, nil, err
		}
		must(f.t, scratch.Add(stored))
		if _, stored, err = clienttesting.ObjectReaction(scratch)(action); err != nil {
			return true, nil, err
		}
		stamp()
		err = tracker.Update(resource, stored, dir)
	default:
		return false, nil, nil
	}
	if refuse {
		err = errRefused
	}
	return true, stored, err
}

func (f *fleet) join() {
	credential := &member.Credential{
		Name: "prod", Cluster: kubeconfig.Cluster{Server: "https://prod.example"}, Hub: "hub", Directory: dir, Account: "roster-hub",
		Token: "the.first.token", Issued: time.Now(), Expires: time.Now().Add(24 * time.Hour),
	}
	_, err := f.roster.AdminV1().MemberClusters(adminv1.SystemNamespace).Create(f.t.Context(), credential.MemberCluster(), metav1.CreateOptions{})
	must(f.t, err)
	must(f.t, credential.Save(f.t.Context(), f.kube.CoreV1()))
	f.settle()
}

func (f *fleet) settle() { f.wait(5 * time.Second) }

// cluster returns nil if there is none.
func (f *fleet) cluster() *adminv1.MemberCluster {
	object, _ := f.roster.Tracker().Get(clustersResource, adminv1.SystemNamespace, "prod")
	cluster, _ := object.(*adminv1.MemberCluster)
	return cluster
}

// copyOf returns nil if there is none.
func (f *fleet) copyOf(name string) *adminv1.User {
	object, _ := f.prod.roster.Tracker().Get(usersResource, dir, name)
	user, _ := object.(*adminv1.User)
	return user
}

func (f *fleet) expectMember(reason string, pending ...string) {
	f.t.Helper()
	f.settle()
	if status := f.cluster().Status; len(status.Conditions) != 1 || status.Conditions[0].Reason != reason || !slices.Equal(status.Pending, pending) {
		f.t.Fatalf("want prod to be %s with %q pending, have %+v", reason, pending, status)
	}
}

func (f *fleet) expectProblem(phrase string) {
	f.t.Helper()
	if problems := strings.Join(f.cluster().Status.Problems, "\n"); !strings.Contains(problems, phrase) {
		f.t.Fatalf("want a problem with %q, have %q", phrase, problems)
	}
}

func (f *fleet) credential() (*member.Credential, error) {
	return member.Load(f.t.Context(), f.kube.CoreV1(), "prod")
}

func inProd(roles ...string) (grants []adminv1.RemoteGrant) {
	for _, role := range roles {
		grants = append(grants, adminv1.RemoteGrant{Grant: adminv1.Grant{Name: role, ClusterRole: role, Namespaces: []string{"dev"}}, Clusters: []string{"prod"}})
	}
	return grants
}

func TestAMemberThatJoinsGetsItsCopiesAndThenNoMoreWrites(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addGroup("web", adminv1.GroupSpec{RemoteGrants: inProd("view")})
		f.addUser("alice", memberOf("web"))
		f.addUser("bob", viewer())
		f.settle()
		if condition := f.group("web").Status.Conditions[0]; condition.Reason != adminv1.ReasonClusterMissing {
			f.t.Errorf("before prod joins: %+v", condition)
		}
		f.join()
		f.expectMember(adminv1.ReasonReady)
		f.prod.expectBound("alice")
		f.expectBound("bob")
		if status := f.cluster().Status; status.Users != 1 || status.Groups != 1 || f.group("web").Status.Conditions[0].Reason != adminv1.ReasonResolved {
			f.t.Errorf("have %+v and %+v", status, f.group("web").Status)
		}
		if members := f.loops.State().Members; len(members) != 1 || !members[0].Reachable || members[0].BehindSeconds != 0 || members[0].CredentialSeconds < 23*3600 {
			f.t.Errorf("the metrics are %+v", members)
		}

		f.wait(time.Minute)
		f.stop()
		f.prod.forgetWrites()
		f.start()
		f.expectMember(adminv1.ReasonReady)
		f.prod.expectWrites()
	})
}

func TestASuspensionOnTheHubEndsTheCopyWithoutTheMembersController(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view", "edit")})
		f.join()
		f.prod.stop()
		f.editUser("alice", func(user *adminv1.User) { user.Spec.RemoteGrants = inProd("view") })
		f.expectMember(adminv1.ReasonBehind, "User/alice")
		if member.UserChanged(f.user("alice")).ConfirmedBy(f.cluster()) {
			f.t.Error("confirmed, while edit is still bound")
		}
		f.editUser("alice", func(user *adminv1.User) { user.Spec.IsActive = ptr.To(false) })
		f.expectMember(adminv1.ReasonReady)
		if f.copyOf("alice") != nil || f.prod.account("alice") != nil || !member.UserChanged(f.user("alice")).ConfirmedBy(f.cluster()) {
			f.t.Errorf("have %+v and %+v", f.copyOf("alice"), f.prod.account("alice"))
		}
	})
}

func TestAnAccountReplacedWhileTheHubWasDownIsReplacedInTheMember(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view")})
		f.join()
		before := f.prod.account("alice").UID
		f.stop()
		must(f.t, f.kube.Tracker().Delete(accountsResource, dir, "alice"))
		f.start()
		f.wait(time.Minute)
		if f.prod.account("alice").UID == before || f.copyOf("alice").Spec.CopyOf.AccountUID != f.account("alice").UID {
			f.t.Error("the old account is still there")
		}
		f.prod.expectBound("alice")
	})
}

func TestAGroupGainsOnlyOnceItsLeaversAreOut(t *testing.T) {
	for name, lag := range map[string]func(*fleet){
		"the member refuses the leaver's copy": func(f *fleet) { f.refusing.Store("patch users") },
		"the hub's cache of Users is behind":   func(f *fleet) { f.usersStalled.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			testFleet(t, func(f *fleet) {
				f.addGroup("web", adminv1.GroupSpec{RemoteGrants: inProd("view")})
				f.addUser("bob", adminv1.UserSpec{Groups: memberOf("web").Groups, RemoteGrants: inProd("view")})
				f.join()
				lag(f)
				f.editUser("bob", func(user *adminv1.User) { user.Spec.Groups = nil })
				f.editGroup("web", func(group *adminv1.Group) { group.Spec.RemoteGrants = inProd("edit") })
				f.settle()
				if grants := f.prod.group("web").Spec.Grants; len(grants) != 0 {
					f.t.Fatalf("want the removal alone, have %+v", grants)
				}
				f.refusing.Store("")
				f.usersStalled.Store(false)
				f.editUser("bob", func(*adminv1.User) {})
				f.wait(time.Minute)
				f.expectMember(adminv1.ReasonReady)
				if len(f.prod.group("web").Spec.Grants) != 1 {
					f.t.Error("the Group never gained")
				}
			})
		})
	}
}

func TestNobodyJoinsAGroupThatHasYetToLose(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addGroup("web", adminv1.GroupSpec{RemoteGrants: inProd("view", "edit")})
		f.join()
		f.refusing.Store("patch groups")
		f.editGroup("web", func(group *adminv1.Group) { group.Spec.RemoteGrants = inProd("view") })
		f.addUser("bob", memberOf("web"))
		f.expectMember(adminv1.ReasonBehind, "Group/web", "User/bob")
		f.expectProblem("Group/web: writing the copy")
		f.prod.expectBound()
		f.refusing.Store("")
		f.wait(time.Minute)
		f.prod.expectBound("bob")
	})
}

func TestWithoutTheHubsPolicyCopiesOnlyLose(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view")})
		f.join()
		must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
		f.editUser("alice", func(user *adminv1.User) { user.Spec.RemoteGrants = inProd("edit") })
		moved := f.cluster()
		moved.Spec.Server, moved.Generation = "https://elsewhere.example", 2
		must(f.t, f.roster.Tracker().Update(clustersResource, moved, moved.Namespace))
		f.expectMember(adminv1.ReasonBehind, "User/alice")
		f.expectProblem("no access is added")
		f.prod.expectBound()
		if credential, _ := f.credential(); credential.Cluster.Server != "https://prod.example" {
			f.t.Error("the token goes to an address that nobody judged")
		}

		must(f.t, f.kube.Tracker().Add(policy()[0]))
		f.expectMember(adminv1.ReasonReady)
		f.prod.expectBound("alice")
		if credential, _ := f.credential(); credential.Cluster.Server != moved.Spec.Server {
			f.t.Error("the new address is not used")
		}
	})
}

func TestACopyWhoseReplyWasLostIsStillRemoved(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.join()
		f.loseReply.Store(true)
		f.refusing.Store("create users")
		f.prod.usersStalled.Store(true)
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view")})
		if f.settle(); f.copyOf("alice") == nil {
			f.t.Fatal("no copy was stored")
		}
		must(f.t, f.roster.Tracker().Delete(usersResource, dir, "alice"))
		if f.expectMember(adminv1.ReasonReady); f.copyOf("alice") != nil {
			f.t.Error("the copy is still there")
		}
	})
}

func TestAnEndedGrantLeavesTheMember(t *testing.T) {
	testFleet(t, func(f *fleet) {
		grants := inProd("view")
		grants[0].ExpiresAt = &metav1.Time{Time: time.Now().Add(time.Hour)}
		f.addGroup("web", adminv1.GroupSpec{RemoteGrants: grants})
		f.addUser("alice", memberOf("web"))
		f.join()
		f.prod.expectBound("alice")
		f.wait(time.Hour)
		if f.expectMember(adminv1.ReasonReady); f.cluster().Status.Users+f.cluster().Status.Groups != 0 {
			f.t.Errorf("have %+v", f.cluster().Status)
		}
	})
}

func TestTheCopyOfAnEndedSessionGoes(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view")})
		f.join()
		credential, err := f.credential()
		must(f.t, err)
		client, _ := f.connect(credential)
		here, there := session.Store{Core: f.kube.CoreV1()}, session.Store{Core: f.prod.kube.CoreV1()}
		var sessions [2]*session.Session
		for i := range sessions {
			sessions[i], err = here.Create(f.t.Context(), f.account("alice"), session.Details{Origin: session.OriginLogin, Expires: time.Now().Add(time.Hour)})
			must(f.t, err)
			_, err = client.Mint(f.t.Context(), f.user("alice"), sessions[i], time.Hour, time.Now())
			must(f.t, err)
		}
		f.settle()
		f.prod.refuse.Store("delete secrets")
		must(f.t, here.Delete(f.t.Context(), sessions[0]))
		f.expectMember(adminv1.ReasonBehind, "User/alice")
		f.prod.refuse.Store("")
		f.expectMember(adminv1.ReasonReady)
		left, err := there.List(f.t.Context(), f.prod.account("alice"))
		if err != nil || len(left) != 1 || left[0].ID != sessions[1].ID || !member.Deleted("alice", sessions[0].UID()).ConfirmedBy(f.cluster()) {
			f.t.Errorf("have %+v, %v, and %+v", left, err, f.cluster().Status)
		}

		f.stop()
		f.prod.refuse.Store("delete secrets")
		must(f.t, here.Delete(f.t.Context(), sessions[1]))
		f.start()
		f.expectMember(adminv1.ReasonBehind, "User/alice")
	})
}

func TestAMembersSessionsCostTheHubFewReads(t *testing.T) {
	testFleet(t, func(f *fleet) {
		const unknown = 1000
		f.prod.stop()
		for range unknown {
			must(f.t, f.prod.kube.Tracker().Add(&corev1.Secret{Type: session.SecretType, ObjectMeta: metav1.ObjectMeta{
				Namespace: dir, Name: (&session.Session{ID: strings.ToLower(rand.Text()[:12])}).SecretName(), Labels: map[string]string{session.LabelHub: "hub"},
			}}))
		}
		f.prod.refuse.Store("delete secrets")
		f.join()
		reads := slices.DeleteFunc(f.kube.Actions(), func(action clienttesting.Action) bool {
			return !action.Matches("get", "secrets") || action.GetNamespace() != dir
		})
		if len(reads) == 0 || len(reads) >= unknown {
			f.t.Errorf("%d sessions cost the hub %d reads", unknown, len(reads))
		}
	})
}

func TestADeletedMemberKeepsItsCredentialUntilItsCopiesAreGone(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.prod.addUser("omar", adminv1.UserSpec{})
		f.addGroup("web", adminv1.GroupSpec{RemoteGrants: inProd("view")})
		for _, name := range []string{"alice", "barred", "omar"} {
			f.addUser(name, memberOf("web"))
		}
		f.join()
		f.expectProblem("User/omar: the member has its own")
		f.prod.editUser("barred", func(user *adminv1.User) { user.Spec.IsActive, user.Spec.IsAdmin = ptr.To(false), true })
		if f.settle(); f.copyOf("barred").Spec.IsAdmin || *f.copyOf("barred").Spec.IsActive {
			f.t.Fatalf("want the suspension alone to stay, have %+v", f.copyOf("barred").Spec)
		}

		f.refusing.Store("delete users")
		must(f.t, f.roster.Tracker().Delete(clustersResource, adminv1.SystemNamespace, "prod"))
		f.expectMember(adminv1.ReasonLeaving, "Group/web", "User/alice")
		f.refusing.Store("")
		f.settle()
		if _, err := f.credential(); !errors.Is(err, member.ErrNoCredential) || f.cluster() != nil || f.copyOf("alice") != nil || f.copyOf("omar") == nil {
			f.t.Errorf("have %v, %+v and %+v", err, f.cluster(), f.copyOf("alice"))
		}
		if barred := f.copyOf("barred").Spec; barred.CopyOf != nil || *barred.IsActive || len(barred.Groups) > 0 {
			f.t.Errorf("want an empty, suspended User of the member's own, have %+v", barred)
		}
	})
}

func TestACredentialThatArrivesBeforeItsMemberClusterIsKept(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.stop()
		f.roster.PrependWatchReactor("memberclusters", clienttesting.DefaultWatchReactor(watch.NewFake(), nil))
		f.start()
		f.join()
		if _, err := f.credential(); err != nil {
			f.t.Error(err)
		}
	})
}

func TestTheHubRenewsItsCredential(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.join()
		for _, want := range []bool{false, true} {
			f.wait(4 * time.Hour)
			if credential, _ := f.credential(); (credential.Token != "the.first.token") != want || !f.cluster().Status.CredentialExpiresAt.Time.Equal(credential.Expires) {
				f.t.Fatalf("want renewed to be %t, have a token that ends at %s", want, credential.Expires)
			}
		}
	})
}

func TestAMemberThatCannotBeSeenConfirmsNothing(t *testing.T) {
	testFleet(t, func(f *fleet) {
		var answer atomic.Pointer[apierrors.StatusError]
		f.prod.roster.Lock()
		f.prod.roster.ReactionChain = append([]clienttesting.Reactor{&clienttesting.SimpleReactor{Verb: "list", Resource: "groups",
			Reaction: func(clienttesting.Action) (bool, runtime.Object, error) {
				return answer.Load() != nil, nil, answer.Load()
			}}}, f.prod.roster.ReactionChain...)
		f.prod.roster.Unlock()
		answer.Store(apierrors.NewServiceUnavailable("Bearer the.first.token"))
		f.join()
		if f.expectMember(adminv1.ReasonUnreachable, adminv1.PendingAll); strings.Contains(f.cluster().Status.Conditions[0].Message, "first") {
			f.t.Error("the token is in the status")
		}
		answer.Store(apierrors.NewUnauthorized("no"))
		f.expectMember(adminv1.ReasonCredentialRefused, adminv1.PendingAll)
		answer.Store(nil)
		f.expectMember(adminv1.ReasonReady)

		// A restored hub has another ID.
		credential, _ := f.credential()
		credential.Hub = "before"
		must(f.t, credential.Save(f.t.Context(), f.kube.CoreV1()))
		f.expectMember(adminv1.ReasonNoCredential, adminv1.PendingAll)
	})
}

func TestADeletedGroupsRolesEndInTheHistoryOnlyOnceTheMemberConfirms(t *testing.T) {
	testFleet(t, func(f *fleet) {
		var statusIsLate atomic.Bool
		f.stop()
		f.roster.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return statusIsLate.Load(), nil, errRefused })
		f.start()
		f.addGroup("web", adminv1.GroupSpec{RemoteGrants: inProd("view")})
		f.addUser("alice", memberOf("web"))
		f.join()
		statusIsLate.Store(true)
		f.refusing.Store("patch users")
		f.prod.stop()
		must(f.t, f.roster.Tracker().Delete(groupsResource, dir, "web"))
		f.wait(time.Minute)
		if spans := f.history().Access; len(spans) != 1 || spans[0].Ended != nil {
			f.t.Fatalf("while prod still binds the role: %+v", spans)
		}
		statusIsLate.Store(false)
		f.refusing.Store("")
		f.prod.start()
		f.wait(5 * time.Minute)
		if spans := f.history().Access; len(spans) != 1 || spans[0].Ended == nil {
			f.t.Errorf("after prod has confirmed: %+v", spans)
		}
	})
}
