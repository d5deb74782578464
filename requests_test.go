package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/identity/request"
)

var (
	requestsResource  = adminv1.SchemeGroupVersion.WithResource("accessrequests")
	decisionsResource = adminv1.SchemeGroupVersion.WithResource("accessdecisions")
	rolesResource     = rbacv1.SchemeGroupVersion.WithResource("roles")
)

// asking is a fixture in which Alice may ask for prod, which gives view in dev, and Bob approves.
type asking struct {
	*fixture
	requestsStalled, decisionsStalled atomic.Bool

	mu              sync.Mutex
	posted, senders []string
}

func testAsking(t *testing.T, approvals int32, body func(*asking)) {
	test(t, func(base *fixture) {
		f := &asking{fixture: base}
		f.serveRequests()
		f.post = func(m notify.Message) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.posted, f.senders = append(f.posted, m.Text), append(f.senders, m.Sender)
		}
		must(f.t, f.kube.Tracker().Add(namespace(dir, nil)))
		f.addGroup("dev", adminv1.GroupSpec{})
		f.addGroup("sre", adminv1.GroupSpec{})
		f.addGroup("prod", adminv1.GroupSpec{Grants: viewer().Grants, Requests: &adminv1.RequestRules{
			From: []string{"dev"}, Approvers: []string{"sre"}, Approvals: &approvals, MaxDurationSeconds: 3600,
		}})
		f.addUser("alice", memberOf("dev"))
		f.addUser("bob", memberOf("sre"))
		f.start()
		f.wait(time.Second)
		body(f)
	})
}

func (f *asking) serveRequests() {
	f.kube.PrependReactor("create", "selfsubjectreviews", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &authenticationv1.SelfSubjectReview{Status: authenticationv1.SelfSubjectReviewStatus{UserInfo: authenticationv1.UserInfo{Username: "controller"}}}, nil
	})
	f.roster.PrependReactor("create", "accessdecisions", f.write)
	f.roster.PrependReactor("patch", "accessrequests", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch := action.(clienttesting.PatchAction)
		r := f.request(patch.GetName())
		version := r.ResourceVersion
		must(f.t, json.Unmarshal(patch.GetPatch(), r))
		if r.ResourceVersion != version {
			return true, nil, apierrors.NewConflict(requestsResource.GroupResource(), r.Name, errRefused)
		}
		r.ResourceVersion = f.nextVersion("accessrequests")
		return true, r, f.roster.Tracker().Update(requestsResource, r, dir)
	})
	for resource, kind := range map[string]string{"accessrequests": "AccessRequest", "accessdecisions": "AccessDecision"} {
		f.metadata.PrependReactor("list", resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
			stored, err := f.roster.Tracker().List(action.GetResource(), adminv1.SchemeGroupVersion.WithKind(kind), dir)
			must(f.t, err)
			list := &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: f.nextVersion(resource)}}
			return true, list, meta.EachListItem(stored, func(item runtime.Object) error {
				list.Items = append(list.Items, runtime.RawExtension{Object: meta.AsPartialObjectMetadata(item.(metav1.Object))})
				return nil
			})
		})
	}
	for resource, stalled := range map[string]*atomic.Bool{"accessrequests": &f.requestsStalled, "accessdecisions": &f.decisionsStalled} {
		f.roster.PrependWatchReactor(resource, func(action clienttesting.Action) (bool, watch.Interface, error) {
			events, err := f.roster.Tracker().Watch(action.GetResource(), dir)
			return true, draining{watch.Filter(events, func(event watch.Event) (watch.Event, bool) { return event, !stalled.Load() })}, err
		})
	}
}

func (f *asking) newMeta(resource, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: dir, Name: name, UID: uuid.NewUUID(), Generation: 1, ResourceVersion: f.nextVersion(resource), CreationTimestamp: metav1.Now().Rfc3339Copy()}
}

// ask stores a request for an hour of prod for Alice.
func (f *asking) ask(name, author string) { f.askFor(name, author, "alice", f.group("prod")) }

func (f *asking) askFor(name, author, user string, group *adminv1.Group) {
	must(f.t, f.roster.Tracker().Add(&adminv1.AccessRequest{ObjectMeta: f.newMeta("accessrequests", name), Spec: adminv1.AccessRequestSpec{
		Author: access.Username(dir, author), User: user, ServiceAccountUID: f.account(user).UID, Group: group.Name, GroupUID: group.UID,
		Rules: *group.Spec.Requests, DurationSeconds: 3600, Reason: "INC-1",
	}}))
	f.wait(time.Second)
}

func (f *asking) decide(name string, verdict adminv1.Verdict) {
	f.decideAs(access.Username(dir, "bob"), name+"-"+string(verdict), name, verdict)
}

func (f *asking) decideAs(author, id, name string, verdict adminv1.Verdict) {
	decision := request.NewDecision(f.request(name), author, verdict, "")
	labels := decision.Labels
	decision.ObjectMeta = f.newMeta("accessdecisions", id)
	decision.Labels = labels
	must(f.t, f.roster.Tracker().Add(decision))
	f.wait(time.Second)
}

// request returns nil if there is none.
func (f *asking) request(name string) *adminv1.AccessRequest {
	object, _ := f.roster.Tracker().Get(requestsResource, dir, name)
	r, _ := object.(*adminv1.AccessRequest)
	return r
}

func (f *asking) downFor(d time.Duration) {
	f.stop()
	f.wait(d)
	f.start()
}

func (f *asking) expectPhase(name string, phase adminv1.RequestPhase, message string) {
	f.t.Helper()
	if status := f.request(name).Status; status.Phase != phase || !strings.Contains(status.Message, message) {
		f.t.Fatalf("%s is %+v, want %s and %q", name, status, phase, message)
	}
}

func (f *asking) expectPosted(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.posted, want) {
		f.t.Fatalf("posted %q, want %q", f.posted, want)
	}
	f.posted = nil
}

func (f *asking) expectCount(want metrics.Requests) {
	f.t.Helper()
	if have := f.loops.State().Requests; have != want {
		f.t.Fatalf("the metrics are %+v, want %+v", have, want)
	}
}

func TestARequestsLife(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.expectBoundIn(dir, "alice", "bob")
		f.forgetWrites()
		f.ask("r", "alice")
		f.expectWrites("update accessrequests")
		f.expectPhase("r", adminv1.RequestWaiting, "0 of 1 approvals")
		f.expectPosted("alice asks for prod for 1h (request r, 0 of 1 approvals). Reason: INC-1")
		f.expectCount(metrics.Requests{Waiting: 1})

		f.wait(time.Hour)
		f.decide("r", adminv1.Approve)
		f.expectWrites("patch accessrequests", "create rolebindings", "update accessrequests", "update groups")
		f.expectPhase("r", adminv1.RequestActive, "approved by bob")
		f.expectPosted("bob approves that alice be given prod for 1h (request r, approved by bob). Reason: INC-1")
		f.expectCount(metrics.Requests{Active: 1})
		f.expectGroup("prod", 1, adminv1.ReasonResolved)

		f.stop()
		f.start()
		f.wait(time.Hour - 6*time.Second)
		f.expectWrites()
		f.expectBound("alice")
		f.wait(time.Second)
		f.expectBound()
		f.wait(2 * time.Second)
		f.expectPhase("r", adminv1.RequestExpired, "approved by bob")
		f.expectGroup("prod", 0, adminv1.ReasonResolved)
		f.expectPosted()

		f.forgetWrites()
		f.downFor(30*24*time.Hour - time.Minute)
		f.expectWrites()
		f.wait(time.Minute)
		var deleted []string
		for _, action := range f.roster.Actions() {
			deleted = append(deleted, action.GetVerb()+" "+action.GetResource().Resource)
		}
		if want := []string{"delete accessrequests", "delete accessdecisions"}; !slices.Equal(deleted, want) {
			f.t.Errorf("after 30 days: %q, want %q", deleted, want)
		}
	})
}

func TestARequestIsNotWrittenAgainBeforeTheCacheShowsTheLastWrite(t *testing.T) {
	for approvals, write := range map[int32]string{1: "patch", 2: "update"} {
		testAsking(t, approvals, func(f *asking) {
			f.ask("r", "alice")
			f.requestsStalled.Store(true)
			f.forgetWrites()
			f.decide("r", adminv1.Approve)
			f.wait(time.Hour / 2) // The request is looked at every ten minutes.
			f.expectWrites(write + " accessrequests")
		})
	}
}

func TestARequestLapsesOrIsDenied(t *testing.T) {
	testAsking(t, 2, func(f *asking) {
		f.ask("late", "bob")
		f.expectPosted("bob asks that alice be given prod for 1h (request late, 1 of 2 approvals, by bob). Reason: INC-1")
		f.wait(24 * time.Hour)
		f.expectPhase("late", adminv1.RequestLapsed, "1 of 2")

		f.ask("no", "alice")
		f.decide("no", adminv1.Deny)
		f.expectPosted("alice asks for prod for 1h (request no, 0 of 2 approvals). Reason: INC-1", "alice is denied prod for 1h (request no, denied by bob). Reason: INC-1")

		// A decision whose request was never seen stays for as long as any other.
		uid := f.request("no").UID
		f.stop()
		must(f.t, f.roster.Tracker().Delete(requestsResource, dir, "no"))
		f.start()
		for _, want := range []int{1, 0} {
			if kept := f.loops.Caches.Request(uid).Decisions; len(kept) != want {
				f.t.Fatalf("%d decisions are kept, want %d", len(kept), want)
			}
			f.downFor(30*24*time.Hour - time.Minute)
			f.wait(time.Minute)
		}
	})
}

func TestBreakGlassIsAnnouncedAndCounted(t *testing.T) {
	testAsking(t, 0, func(f *asking) {
		f.ask("r", "alice")
		f.expectBound("alice")
		f.expectPosted("BREAK-GLASS: alice takes prod for 1h (request r, break-glass). Reason: INC-1")
		f.decide("r", adminv1.End)
		f.expectBound()
		f.expectCount(metrics.Requests{BreakGlass: 1})
		f.wait(15 * time.Minute)
		f.expectCount(metrics.Requests{})
	})
}

// The chat drops the oldest messages of a sender who has too many waiting.
func TestAFloodCannotPushBreakGlassOutOfTheChat(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.askFor("glass", "alice", "alice", f.addRoot("dev"))
		f.ask("noise", "alice")
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.senders) != 2 || f.senders[0] == f.senders[1] {
			f.t.Errorf("%q were sent by %q", f.posted, f.senders)
		}
	})
}

func TestAnEndThatCannotBeWrittenIsStillFinal(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		f.expectBound("alice")
		f.refuse.Store("create accessdecisions")
		allow := f.refuseOnRequests("patch")
		for _, groups := range [][]adminv1.Membership{nil, memberOf("dev").Groups} {
			f.editUser("alice", func(u *adminv1.User) { u.Spec.Groups = groups })
		}
		f.wait(time.Minute)
		f.expectBound()
		f.refuse.Store("")
		allow()
		f.expectPhase("r", adminv1.RequestEnded, "ended by Roster: the User is in no Group that may ask")
		f.stop()
		f.start()
		f.expectBound()
	})
}

func TestStatusWaitsForTheBindings(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		for _, step := range []struct {
			refused         string
			do              func()
			during, finally adminv1.RequestPhase
		}{
			{"create", func() { f.ask("r", "bob") }, adminv1.RequestApproved, adminv1.RequestActive},
			{"delete", func() { f.decide("r", adminv1.End) }, adminv1.RequestEnding, adminv1.RequestEnded},
		} {
			var refusing atomic.Bool
			refusing.Store(true)
			f.kube.Lock() // The loops are running.
			f.kube.PrependReactor(step.refused, "rolebindings", func(clienttesting.Action) (bool, runtime.Object, error) { return refusing.Load(), nil, errRefused })
			f.kube.Unlock()
			step.do()
			f.wait(5 * time.Second)
			f.expectPhase("r", step.during, "")
			refusing.Store(false)
			f.wait(time.Minute)
			f.expectPhase("r", step.finally, "")
		}
	})
}

func TestLaggingCachesGiveARequestNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("ended", "alice")
		f.decide("ended", adminv1.Approve)
		f.ask("left", "alice")
		f.usersStalled.Store(true)
		f.editUser("alice", func(u *adminv1.User) { u.Spec.Groups = nil })
		f.decide("left", adminv1.Approve)
		if labels := f.request("left").Labels; len(labels) > 0 {
			f.t.Errorf("a leaver's request was labelled %v", labels)
		}
	})
	testAsking(t, 1, func(f *asking) {
		must(f.t, f.kube.Tracker().Add(namespace("vault", nil)))
		f.ask("r", "alice")
		f.decide("r", adminv1.Approve)
		f.decisionsStalled.Store(true)
		f.decide("r", adminv1.End)
		f.addUser("member", memberOf("prod"))
		f.editGroup("prod", func(g *adminv1.Group) { g.Spec.Grants[0].Namespaces = []string{"vault"} })
		f.wait(time.Minute)
		f.expectBoundIn("vault", "member")
	})
}

func TestAnAbsentPolicyEndsOnlyWaitingRequests(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("active", "bob")
		f.ask("waiting", "alice")
		f.stop()
		changed := policy()[0].(*admissionv1.ValidatingAdmissionPolicy)
		changed.Generation += 2
		must(f.t, f.kube.Tracker().Update(policiesResource, changed, ""))
		f.ask("forged", "bob")
		f.start()
		f.wait(2 * time.Second)
		f.expectPhase("waiting", adminv1.RequestEnded, request.PolicyChanged)
		f.expectPhase("forged", adminv1.RequestEnded, request.PolicyChanged)

		f.ask("next", "alice")
		f.expectPhase("next", adminv1.RequestWaiting, "")
		must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
		f.wait(time.Second)
		f.expectPhase("next", adminv1.RequestEnded, "missing or switched off")
		f.expectPhase("active", adminv1.RequestActive, "")
		f.expectBound("alice")
	})
}

func TestOneAuthorHasOnlySoManyOpenRequests(t *testing.T) {
	testAsking(t, 2, func(f *asking) {
		for i := range request.MaxOpen + 1 {
			f.ask(fmt.Sprint("r", i), "bob")
		}
		f.expectPhase(fmt.Sprint("r", request.MaxOpen), adminv1.RequestEnded, "20 open requests")
		f.ask("own", "alice")
		f.expectCount(metrics.Requests{Waiting: request.MaxOpen + 1})
	})
}

func TestTheRolesFollowTheGroup(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		const name = "roster:approve:prod"
		object, err := f.kube.Tracker().Get(rolesResource, dir, name)
		must(f.t, err)
		edited := object.(*rbacv1.Role)
		edited.Rules[0].ResourceNames, edited.Labels["team"] = nil, "web"
		f.forgetWrites()
		must(f.t, f.kube.Tracker().Update(rolesResource, edited, dir))
		f.expectWrites("update roles")

		f.editGroup("prod", func(g *adminv1.Group) { g.Spec.Requests.Approvers = []string{"gone"} })
		f.wait(time.Second)
		f.expectBoundIn(dir, "alice")
		f.expectGroup("prod", 0, adminv1.ReasonGroupMissing)
		f.editGroup("prod", func(g *adminv1.Group) { g.Spec.Requests = nil })
		f.wait(time.Second)
		f.expectBoundIn(dir)
		if _, err := f.kube.Tracker().Get(rolesResource, dir, name); err == nil {
			f.t.Error("the Role is still there")
		}
	})
}

func TestAFormerBotsTokenApprovesNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.editUser("bob", func(u *adminv1.User) {
			u.Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "bob", ExpirationSeconds: 86400}
		})
		f.wait(time.Hour)
		f.expectBoundIn(dir, "alice")
		f.ask("r", "alice")
		f.editUser("bob", func(u *adminv1.User) { u.Spec.KubeconfigSecret = nil })
		f.wait(9 * time.Second)
		f.decide("r", adminv1.Approve)
		f.expectPhase("r", adminv1.RequestEnded, "was a bot")
		f.expectBound()

		f.wait(10 * time.Second)
		f.ask("later", "bob")
		f.expectBound("alice")
	})
}

// The API server lets it in for as long as the binding stands that he had as a person.
func TestANewBotApprovesNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.editUser("bob", func(u *adminv1.User) {
			u.Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "bob", ExpirationSeconds: 86400}
		})
		f.wait(time.Second)
		f.ask("r", "alice")
		f.decide("r", adminv1.Approve)
		f.expectPhase("r", adminv1.RequestEnded, "is a bot")
		f.expectBound()
	})
}

func TestDeletingTheGroupDoesNotHideAnAdministratorByRequest(t *testing.T) {
	testAsking(t, 2, func(f *asking) {
		f.editUser("bob", func(u *adminv1.User) { u.Spec = memberOf("dev") })
		f.askFor("root", "bob", "bob", f.addRoot("dev"))
		f.stop()
		f.ask("r", "bob")
		must(t, f.roster.AdminV1().Groups(dir).Delete(t.Context(), "root", metav1.DeleteOptions{}))
		f.start()
		f.wait(time.Minute)
		f.expectPhase("r", adminv1.RequestEnded, "an administrator only by request")
	})
}

func TestAnExternalApproverDoesNotVouchForAUserOfTheSameName(t *testing.T) {
	testAsking(t, 2, func(f *asking) {
		f.editUser("bob", func(u *adminv1.User) { u.Spec = memberOf("dev") })
		f.askFor("root", "bob", "bob", f.addRoot("dev"))
		f.ask("r", "alice")
		f.decideAs("bob", "external", "r", adminv1.Approve)
		f.expectPhase("r", adminv1.RequestWaiting, "by bob")
		f.decide("r", adminv1.Approve)
		f.expectPhase("r", adminv1.RequestEnded, "an administrator only by request")
	})
}

// addRoot adds a break-glass Group that gives cluster-admin.
func (f *asking) addRoot(from string) *adminv1.Group {
	all := []string{"*"}
	must(f.t, f.kube.Tracker().Update(rbacv1.SchemeGroupVersion.WithResource("clusterroles"),
		clusterRole("cluster-admin", rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: all}), ""))
	f.addGroup("root", adminv1.GroupSpec{
		Grants:   []adminv1.Grant{{Name: "all", ClusterRole: "cluster-admin", ClusterWide: true}},
		Requests: &adminv1.RequestRules{From: []string{from}, Approvals: new(int32(0)), MaxDurationSeconds: 3600},
	})
	f.wait(5 * time.Second)
	return f.group("root")
}

func TestAnAdministratorByRequestHasOnlyTheSayThatIsWritten(t *testing.T) {
	const refused = "an administrator only by request"
	testAsking(t, 2, func(f *asking) {
		f.editUser("bob", func(u *adminv1.User) { u.Spec.Groups = append(u.Spec.Groups, adminv1.Membership{Name: "dev"}) })
		f.askFor("root", "bob", "bob", f.addRoot("dev"))
		f.ask("as-sre", "bob")
		f.editUser("bob", func(u *adminv1.User) { u.Spec = memberOf("dev") })
		f.wait(time.Second)
		f.ask("as-root", "bob")
		f.expectPhase("as-root", adminv1.RequestEnded, refused)
		f.wait(time.Hour / 2)
		f.expectPhase("as-sre", adminv1.RequestWaiting, "by bob")
		f.stop()
		f.start()
		f.expectPhase("as-sre", adminv1.RequestWaiting, "by bob")

		// His request is over by the time that the controller sees the approval.
		f.stop()
		f.ask("unseen", "bob")
		f.decide("root", adminv1.End)
		// Until the controller is back, his binding stands.
		f.wait(time.Minute)
		f.ask("after-the-end", "bob")
		f.start()
		f.wait(time.Minute)
		f.expectPhase("unseen", adminv1.RequestEnded, refused)
		f.expectPhase("after-the-end", adminv1.RequestEnded, refused)

		// Now only a binding made by hand can have let it in.
		f.ask("by-hand", "bob")
		f.expectPhase("by-hand", adminv1.RequestWaiting, "by bob")
	})
}
