package main

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/members"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/controller/secrets"
)

const dir = adminv1.DefaultDirectory

var (
	usersResource      = adminv1.SchemeGroupVersion.WithResource("users")
	groupsResource     = adminv1.SchemeGroupVersion.WithResource("groups")
	accountsResource   = corev1.SchemeGroupVersion.WithResource("serviceaccounts")
	secretsResource    = corev1.SchemeGroupVersion.WithResource("secrets")
	namespacesResource = corev1.SchemeGroupVersion.WithResource("namespaces")
	bindingsResource   = rbacv1.SchemeGroupVersion.WithResource("rolebindings")
	policiesResource   = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
)

// fixture runs the whole controller on fake clientsets, in a synctest bubble: time is simulated, so a
// test can wait an hour at no cost and knows exactly when the controller has nothing left to do.
// Tests change objects through the trackers, so that the clientsets record only the controller's calls.
type fixture struct {
	t *testing.T
	*server
	events  *record.FakeRecorder
	address secrets.Address
	post    func(notify.Message)
	connect members.Connect
	loops   *controller.Loops
	users   *Controller
	stop    func()
}

func test(t *testing.T, body func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, server: newServer(t), events: record.NewFakeRecorder(100)}
		f.address.Cluster.Server = "https://cluster.example"
		for _, object := range append(policy(), namespace("dev", nil), clusterRole("view"), clusterRole("cluster-admin")) {
			must(t, f.kube.Tracker().Add(object))
		}
		body(f)
	})
}

func namespace(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

func clusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
}

func policy() []runtime.Object {
	// The policy is in a store of its own, whose counter is far ahead of the others.
	name := metav1.ObjectMeta{Name: admission.Name, ResourceVersion: "1000000"}
	rule := admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete},
		Rule:       admissionv1.Rule{APIGroups: []string{adminv1.GroupName}, APIVersions: []string{"*"}, Resources: []string{"users", "groups", "accessrequests", "accessdecisions", "memberclusters"}},
	}}
	return []runtime.Object{
		&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{rule}},
			Variables:        []admissionv1.Variable{{Name: "directory", Expression: "'" + dir + "'"}},
			Validations:      []admissionv1.Validation{{Expression: "false"}},
		}},
		&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: admission.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}},
	}
}

// assemble makes the controller, with full caches, and starts no worker.
func (f *fixture) assemble() (ctx context.Context, stop func()) {
	_, ctx = ktesting.NewTestContext(f.t)
	ctx, cancel := context.WithCancel(ctx)
	clients := caches.Clients{Kube: f.kube, Roster: f.roster, Metadata: f.metadata}
	informers := caches.New(clients, dir)
	informers.Start(klog.NewContext(ctx, klog.Background())) // Their chatter would bury the log of a failed test.
	must(f.t, informers.WaitForSync(ctx))
	synctest.Wait() // A fake's watch misses what happens between its list and its start.
	f.loops, f.users = assemble(ctx, controller.Config{Clients: clients, Caches: informers, Address: f.address, Connect: f.connect, NameHold: ledger.DefaultHold, Post: f.post, Recorder: f.events, Clock: clock.RealClock{}})
	must(f.t, informers.WaitForSync(ctx))
	return ctx, func() { cancel(); synctest.Wait() }
}

func (f *fixture) start() {
	ctx, stop := f.assemble()
	var running sync.WaitGroup
	running.Go(func() {
		if err := f.loops.Run(ctx, 2, f.users.Run); err != nil {
			f.t.Error(err)
		}
	})
	f.stop = sync.OnceFunc(func() { stop(); running.Wait(); f.wait(time.Second) })
	f.t.Cleanup(f.stop)
	f.wait(time.Second)
}

func (f *fixture) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expectWrites waits a second, and compares the writes since the last call, in any order. It leaves out
// the ledger's, except that it expects none of those either when it expects none at all.
func (f *fixture) expectWrites(want ...string) {
	f.t.Helper()
	f.wait(time.Second)
	var have []string
	for _, action := range append(f.kube.Actions(), f.roster.Actions()...) {
		verb, resource := action.GetVerb(), action.GetResource().Resource
		if verb != "list" && verb != "watch" && (resource != "configmaps" || len(want) == 0) {
			have = append(have, verb+" "+resource)
		}
	}
	f.forgetWrites()
	slices.Sort(have)
	if slices.Sort(want); !slices.Equal(have, want) {
		f.t.Fatalf("writes: have %q, want %q", have, want)
	}
}

func (f *fixture) forgetWrites() {
	f.kube.ClearActions()
	f.roster.ClearActions()
}

func (f *fixture) expectEvents(want ...string) {
	f.t.Helper()
	var have []string
	for len(f.events.Events) > 0 {
		have = append(have, <-f.events.Events)
	}
	slices.Sort(have)
	if slices.Sort(want); !slices.EqualFunc(have, want, strings.HasPrefix) {
		f.t.Fatalf("Events: have %q, want %q", have, want)
	}
}

func (f *fixture) expectReady(name, reason string) {
	f.t.Helper()
	user := f.user(name)
	ready := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionReady)
	if ready == nil || ready.Reason != reason || ready.ObservedGeneration != user.Generation || (ready.Status == metav1.ConditionTrue) != (reason == adminv1.ReasonReady) {
		f.t.Fatalf("Ready of %s: have %+v, want %s", name, ready, reason)
	}
}

func (f *fixture) expectBound(want ...string) {
	f.t.Helper()
	f.expectBoundIn("dev", want...)
}

func (f *fixture) expectBoundIn(namespace string, want ...string) {
	f.t.Helper()
	list, err := f.kube.RbacV1().RoleBindings(namespace).List(f.t.Context(), metav1.ListOptions{LabelSelector: adminv1.LabelManagedBy})
	must(f.t, err)
	var have []string
	for _, binding := range list.Items {
		for _, subject := range binding.Subjects {
			have = append(have, subject.Name)
		}
	}
	if slices.Sort(have); !slices.Equal(have, want) {
		f.t.Fatalf("bound in %s: have %q, want %q", namespace, have, want)
	}
}

func (f *fixture) addUser(name string, spec adminv1.UserSpec) *adminv1.User {
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: name, UID: uuid.NewUUID(), Generation: 1, ResourceVersion: f.nextVersion("users")}, Spec: spec}
	must(f.t, f.roster.Tracker().Add(user))
	return user
}

func (f *fixture) user(name string) *adminv1.User {
	object, err := f.roster.Tracker().Get(usersResource, dir, name)
	must(f.t, err)
	return object.(*adminv1.User)
}

func (f *fixture) editUser(name string, edit func(*adminv1.User)) {
	user := f.user(name)
	edit(user)
	user.Generation, user.ResourceVersion = user.Generation+1, f.nextVersion("users")
	must(f.t, f.roster.Tracker().Update(usersResource, user, dir))
}

func (f *fixture) addGroup(name string, spec adminv1.GroupSpec) {
	must(f.t, f.roster.Tracker().Add(&adminv1.Group{
		ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: name, UID: uuid.NewUUID(), Generation: 1, ResourceVersion: f.nextVersion("groups")}, Spec: spec,
	}))
}

func (f *fixture) group(name string) *adminv1.Group {
	object, err := f.roster.Tracker().Get(groupsResource, dir, name)
	must(f.t, err)
	return object.(*adminv1.Group)
}

func (f *fixture) editGroup(name string, edit func(*adminv1.Group)) {
	group := f.group(name)
	edit(group)
	group.Generation, group.ResourceVersion = group.Generation+1, f.nextVersion("groups")
	must(f.t, f.roster.Tracker().Update(groupsResource, group, dir))
}

// account returns nil if there is none.
func (f *fixture) account(name string) *corev1.ServiceAccount {
	object, _ := f.kube.Tracker().Get(accountsResource, dir, name)
	sa, _ := object.(*corev1.ServiceAccount)
	return sa
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
