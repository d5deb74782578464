package main

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	kubefake "k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/secrets"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
)

const dir = adminv1.DefaultDirectory

var (
	usersResource    = adminv1.SchemeGroupVersion.WithResource("users")
	accountsResource = corev1.SchemeGroupVersion.WithResource("serviceaccounts")
)

// fixture runs the whole controller on fake clientsets, in a synctest bubble: time is simulated, so a
// test can wait an hour at no cost and knows exactly when the controller has nothing left to do.
// Tests change objects through the trackers, so that the clientsets record only the controller's calls.
type fixture struct {
	t          *testing.T
	kube       *kubefake.Clientset
	roster     *rosterfake.Clientset
	metadata   *metadatafake.FakeMetadataClient
	events     *record.FakeRecorder
	controller *Controller
	stop       func()
	// refuse is a "verb resource" that fails, if set.
	refuse  atomic.Value
	version atomic.Int64
}

func test(t *testing.T, body func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		scheme := metadatafake.NewTestScheme()
		must(t, metav1.AddMetaToScheme(scheme))
		f := &fixture{
			t: t, events: record.NewFakeRecorder(100), roster: rosterfake.NewSimpleClientset(),
			kube: kubefake.NewSimpleClientset(append(policy(),
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}}, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "view"}})...),
			metadata: metadatafake.NewSimpleMetadataClient(scheme,
				metadataOf(caches.CRDs.GroupVersion().WithKind("CustomResourceDefinition"), metav1.ObjectMeta{Name: adminv1.UserCRD, UID: "crd"}),
				metadataOf(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"), metav1.ObjectMeta{Name: admission.Name}),
				metadataOf(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"), metav1.ObjectMeta{Name: admission.Name})),
		}
		f.actLikeAServer()
		body(f)
	})
}

func metadataOf(kind schema.GroupVersionKind, meta metav1.ObjectMeta) runtime.Object {
	object := &metav1.PartialObjectMetadata{ObjectMeta: meta}
	object.SetGroupVersionKind(kind)
	return object
}

func policy() []runtime.Object {
	name := metav1.ObjectMeta{Name: admission.Name}
	rule := admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{adminv1.GroupName}, APIVersions: []string{"*"}, Resources: []string{"users", "groups"}},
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

// actLikeAServer adds what the fakes lack. Without UIDs every ownership check would pass.
func (f *fixture) actLikeAServer() {
	f.kube.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if f.refuse.Load() == action.GetVerb()+" "+action.GetResource().Resource {
			return true, nil, errRefused
		}
		if create, ok := action.(clienttesting.CreateActionImpl); ok {
			create.Object.(metav1.Object).SetUID(uuid.NewUUID())
		}
		return false, nil, nil
	})
	f.roster.PrependReactor("update", "users", func(action clienttesting.Action) (bool, runtime.Object, error) {
		sent := action.(clienttesting.UpdateAction).GetObject().(*adminv1.User)
		user := f.user(sent.Name)
		user.Status, user.ResourceVersion = sent.Status, f.nextVersion()
		return true, user, f.roster.Tracker().Update(usersResource, user, dir)
	})
}

func (f *fixture) nextVersion() string { return strconv.FormatInt(f.version.Add(1), 10) }

func (f *fixture) start() {
	_, ctx := ktesting.NewTestContext(f.t)
	ctx, cancel := context.WithCancel(ctx)
	clients := caches.Clients{Kube: f.kube, Roster: f.roster, Metadata: f.metadata}
	informers := caches.New(clients, dir)
	informers.Start(klog.NewContext(ctx, klog.Background())) // Their chatter would bury the log of a failed test.
	must(f.t, informers.WaitForSync(ctx))
	synctest.Wait() // A fake's watch misses what happens between its list and its start.
	f.controller = NewController(ctx, clients, informers, secrets.Address{}, f.events, clock.RealClock{})
	var running sync.WaitGroup
	running.Go(func() {
		if err := f.controller.Run(ctx, 2); err != nil {
			f.t.Error(err)
		}
	})
	f.stop = sync.OnceFunc(func() { cancel(); running.Wait(); informers.Wait(); f.wait(time.Second) })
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
	if !slices.EqualFunc(have, want, strings.HasPrefix) {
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
	list, err := f.kube.RbacV1().RoleBindings("dev").List(f.t.Context(), metav1.ListOptions{})
	must(f.t, err)
	var have []string
	for _, binding := range list.Items {
		for _, subject := range binding.Subjects {
			have = append(have, subject.Name)
		}
	}
	if slices.Sort(have); !slices.Equal(have, want) {
		f.t.Fatalf("bound in dev: have %q, want %q", have, want)
	}
}

func (f *fixture) addUser(name string, spec adminv1.UserSpec) *adminv1.User {
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: name, UID: uuid.NewUUID(), Generation: 1, ResourceVersion: f.nextVersion()}, Spec: spec}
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
	user.Generation, user.ResourceVersion = user.Generation+1, f.nextVersion()
	must(f.t, f.roster.Tracker().Update(usersResource, user, dir))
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
