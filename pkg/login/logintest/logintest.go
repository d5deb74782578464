// Package logintest is an API server in memory for the login service's unit tests. Unlike client-go's
// fakes it assigns UIDs, refuses stale updates and mints tokens, which the service's logic needs.
package logintest

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	corev1fake "k8s.io/client-go/kubernetes/typed/core/v1/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminv1fake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1/fake"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/seal"
	"github.com/kuberoster/roster/pkg/login/service"
)

// The service's address and namespace, and a password that meets the rules.
const (
	URL       = "https://login.example.com"
	Directory = adminv1.DefaultDirectory
	Password  = "plum orbit seven kettle"
)

// Cluster holds the objects. Core and Admin are the test's own clients.
type Cluster struct {
	Core  *corev1fake.FakeCoreV1
	Admin *adminv1fake.FakeAdminV1

	t       testing.TB
	mu      sync.Mutex
	tracker clienttesting.ObjectTracker
	version int
}

// New returns a cluster in which a login service has published its URL.
func New(t testing.TB) *Cluster {
	scheme := runtime.NewScheme()
	Must(t, corev1.AddToScheme(scheme))
	Must(t, adminv1.AddToScheme(scheme))
	c := &Cluster{t: t, tracker: clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())}
	fake := c.connect(nil)
	c.Core, c.Admin = &corev1fake.FakeCoreV1{Fake: fake}, &adminv1fake.FakeAdminV1{Fake: fake}
	Must(t, c.tracker.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: Directory, Name: invite.ConfigMapName}, Data: map[string]string{"url": URL}}))
	return c
}

// Hook runs before each request of a replica, and fails it by returning an error.
type Hook func(clienttesting.Action) error

// Replica returns a service's default options, with clients of its own. The hook may be nil.
func (c *Cluster) Replica(hook Hook) service.Options {
	started := false
	fake := c.connect(func(action clienttesting.Action) error {
		if !started || hook == nil {
			return nil
		}
		return hook(action)
	})
	core := &corev1fake.FakeCoreV1{Fake: fake}
	key, err := seal.Load(c.t.Context(), core, Directory)
	Must(c.t, err)
	started = true
	return service.Options{
		Core: core, Key: key, URL: URL, API: &rest.Config{Host: "https://api.example.com"}, Admin: &adminv1fake.FakeAdminV1{Fake: fake}, Hasher: Hasher{},
		Directory: Directory, Cluster: kubeconfig.Cluster{Server: "https://api.example.com"},
		TokenTTL: 15 * time.Minute, SessionTTL: 12 * time.Hour, RequireTOTP: true,
	}
}

func (c *Cluster) connect(hook Hook) *clienttesting.Fake {
	fake := &clienttesting.Fake{}
	fake.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if hook != nil {
			if err := hook(action); err != nil {
				return true, nil, err
			}
		}
		return c.react(action)
	})
	return fake
}

func (c *Cluster) react(action clienttesting.Action) (bool, runtime.Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	switch action := action.(type) {
	case clienttesting.CreateActionImpl:
		if request, ok := action.Object.(*authenticationv1.TokenRequest); ok {
			return true, request, c.mint(action, request)
		}
		object := action.Object.(metav1.Object)
		object.SetUID(uuid.NewUUID())
		object.SetCreationTimestamp(metav1.Now())
		object.SetResourceVersion(strconv.Itoa(c.version))
	case clienttesting.UpdateActionImpl:
		object := action.Object.(metav1.Object)
		stored, err := c.tracker.Get(action.Resource, action.Namespace, object.GetName())
		if err != nil {
			return true, nil, err
		}
		if version := object.GetResourceVersion(); version != "" && version != stored.(metav1.Object).GetResourceVersion() {
			return true, nil, apierrors.NewConflict(action.Resource.GroupResource(), object.GetName(), nil)
		}
		object.SetResourceVersion(strconv.Itoa(c.version))
	case clienttesting.DeleteActionImpl:
		stored, _ := c.tracker.Get(action.Resource, action.Namespace, action.Name) // The delete reports what is missing.
		if object, ok := stored.(metav1.Object); ok && len(object.GetFinalizers()) > 0 {
			object.SetDeletionTimestamp(cmp.Or(object.GetDeletionTimestamp(), new(metav1.Now())))
			return true, nil, c.tracker.Update(action.Resource, stored, action.Namespace)
		}
	}
	return clienttesting.ObjectReaction(c.tracker)(action)
}

func (c *Cluster) mint(action clienttesting.CreateActionImpl, request *authenticationv1.TokenRequest) error {
	if _, err := c.tracker.Get(corev1.SchemeGroupVersion.WithResource("secrets"), action.Namespace, request.Spec.BoundObjectRef.Name); err != nil {
		return err
	}
	sa, err := c.tracker.Get(action.Resource, action.Namespace, action.Name)
	if err != nil {
		return err
	}
	claims := fmt.Appendf(nil, `{"kubernetes.io":{"serviceaccount":{"uid":%q}}}`, sa.(metav1.Object).GetUID())
	request.Status.Token = "header." + base64.RawURLEncoding.EncodeToString(claims) + "." + strconv.Itoa(c.version)
	request.Status.ExpirationTimestamp = metav1.NewTime(time.Now().Add(time.Duration(*request.Spec.ExpirationSeconds) * time.Second))
	return nil
}

// AddUser creates a User and its ServiceAccount, in place of any of that name.
func (c *Cluster) AddUser(name string, spec adminv1.UserSpec) *adminv1.User {
	c.t.Helper()
	_ = c.Admin.Users(Directory).Delete(c.t.Context(), name, metav1.DeleteOptions{}) // There is usually none.
	user, err := c.Admin.Users(Directory).Create(c.t.Context(), &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: Directory, Name: name}, Spec: spec}, metav1.CreateOptions{})
	Must(c.t, err)
	c.ReplaceAccount(user)
	return user
}

// ReplaceAccount gives a User a new ServiceAccount.
func (c *Cluster) ReplaceAccount(user *adminv1.User) {
	c.t.Helper()
	_ = c.Core.ServiceAccounts(Directory).Delete(c.t.Context(), user.Name, metav1.DeleteOptions{}) // There may be none.
	_, err := c.Core.ServiceAccounts(Directory).Create(c.t.Context(), account.New(user), metav1.CreateOptions{})
	Must(c.t, err)
}

// Invite returns the token of a new invite.
func (c *Cluster) Invite(user *adminv1.User, mode invite.Mode) string {
	c.t.Helper()
	issuer, err := invite.NewIssuer(c.t.Context(), c.Core, Directory)
	Must(c.t, err)
	made, err := issuer.Invite(c.t.Context(), user, mode, time.Now())
	Must(c.t, err)
	return strings.TrimPrefix(made.Link, URL+invite.Path)
}

// Secrets returns the Secrets with a value of adminv1.LabelKind.
func (c *Cluster) Secrets(kind string) []corev1.Secret {
	c.t.Helper()
	list, err := c.Core.Secrets(Directory).List(c.t.Context(), metav1.ListOptions{LabelSelector: adminv1.LabelKind + "=" + kind})
	Must(c.t, err)
	return list.Items
}

// HashTime is how long Hasher takes, which in a synctest bubble is no time at all.
const HashTime = 40 * time.Millisecond

// Hasher takes Argon2's time without its work.
type Hasher struct{}

// Hash implements service.Hasher.
func (Hasher) Hash(_ context.Context, text string) (string, error) {
	time.Sleep(HashTime)
	return fmt.Sprintf("%s$%x", uuid.NewUUID(), password.Normalize(text)), nil
}

// Verify implements service.Hasher.
func (Hasher) Verify(_ context.Context, text, hash string) (bool, error) {
	time.Sleep(HashTime)
	return strings.HasSuffix(hash, fmt.Sprintf("$%x", password.Normalize(text))), nil
}

// Code returns what an authenticator shows now.
func Code(t testing.TB, seed string) string {
	t.Helper()
	code, err := totp.GenerateCode(seed, time.Now())
	Must(t, err)
	return code
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
