package service_test

import (
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/seal"
	"github.com/kuberoster/roster/pkg/login/service"
)

const (
	right = logintest.Password
	wrong = "some other long password"
	// step is how long until the next code.
	step = 30 * time.Second
)

var must = logintest.Must

// fixture is a cluster with one replica, on a fake clock.
type fixture struct {
	*logintest.Cluster
	t       *testing.T
	service *service.Service
	seed    string
	// address is used once, so that only the tests that mean to meet the limit per address do.
	address netip.Addr
}

func run(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		c := logintest.New(t)
		test(t, &fixture{Cluster: c, t: t, service: service.New(c.Replica(nil)), seed: authenticator.NewSeed(), address: netip.MustParseAddr("192.0.2.0")})
	})
}

func (f *fixture) caller() *service.Caller {
	f.address = f.address.Next()
	return &service.Caller{Address: f.address, Origin: session.OriginLogin}
}

func (f *fixture) code() string { return logintest.Code(f.t, f.seed) }

func (f *fixture) acceptance(token, password string) protocol.Acceptance {
	return protocol.Acceptance{InviteToken: protocol.InviteToken{Token: token}, Password: password, Seed: f.seed, Code: f.code()}
}

// enrol adds a User who has accepted an invite, and waits for the next code.
func (f *fixture) enrol(name string, spec adminv1.UserSpec) (*adminv1.User, *service.Login) {
	f.t.Helper()
	user := f.AddUser(name, spec)
	login, err := f.service.Accept(f.t.Context(), f.caller(), f.acceptance(f.Invite(user, invite.KeepPending), right))
	must(f.t, err)
	time.Sleep(step)
	return user, login
}

func (f *fixture) signIn(s *service.Service, user, password, code string) (*service.Login, error) {
	return s.SignIn(f.t.Context(), f.caller(), protocol.SignIn{User: user, Password: password, Code: code})
}

// try signs in as alice, and checks the reason in the audit log, which is "" for success.
func (f *fixture) try(s *service.Service, password, code, want string) *service.Login {
	f.t.Helper()
	login, err := f.signIn(s, "alice", password, code)
	expect(f.t, err, want)
	return login
}

func (f *fixture) renew(login *service.Login) error {
	resumed, err := f.service.Resume(f.t.Context(), f.caller(), login.Ticket())
	if err == nil {
		_, err = resumed.Token(f.t.Context())
	}
	return err
}

func (f *fixture) update(user *adminv1.User) {
	f.t.Helper()
	user.ResourceVersion = ""
	_, err := f.Admin.Users(user.Namespace).Update(f.t.Context(), user, metav1.UpdateOptions{})
	must(f.t, err)
}

// declare stores a password and returns a spec that points at it.
func (f *fixture) declare(password string) adminv1.UserSpec {
	f.t.Helper()
	secrets := f.Core.Secrets(logintest.Directory)
	_ = secrets.Delete(f.t.Context(), "declared", metav1.DeleteOptions{})
	_, err := secrets.Create(f.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "declared"}, Data: map[string][]byte{"key": []byte(password)}}, metav1.CreateOptions{})
	must(f.t, err)
	return adminv1.UserSpec{Password: &adminv1.Password{SecretKeyRef: adminv1.SecretKeyRef{Name: "declared", Key: "key"}}}
}

// withoutTOTP returns a replica run with --require-totp=false.
func (f *fixture) withoutTOTP() *service.Service {
	options := f.Replica(nil)
	options.RequireTOTP = false
	return service.New(options)
}

// overtaken returns a replica whose first request of a verb on Secrets waits for another to act.
func (f *fixture) overtaken(verb string, other func()) *service.Service {
	f.t.Cleanup(func() {
		if other != nil {
			f.t.Errorf("the replica never came to %s a Secret", verb)
		}
	})
	return service.New(f.Replica(func(action clienttesting.Action) error {
		if act := other; act != nil && action.Matches(verb, "secrets") && !onKey(action) {
			other = nil
			act()
		}
		return nil
	}))
}

func onKey(action clienttesting.Action) bool {
	update, ok := action.(clienttesting.UpdateActionImpl)
	return ok && update.Object.(metav1.Object).GetName() == seal.SecretName
}

// failing returns a replica whose requests of a verb on Secrets fail, though its check of the storage has passed.
func (f *fixture) failing(verb string) *service.Service {
	return service.New(f.Replica(func(action clienttesting.Action) error {
		if action.Matches(verb, "secrets") && !onKey(action) {
			return errors.New("etcd is full")
		}
		return nil
	}))
}

func (f *fixture) expectSessions(want int) {
	f.t.Helper()
	if have := len(f.Secrets(session.Kind)); have != want {
		f.t.Errorf("have %d sessions, want %d", have, want)
	}
}

func expect(t *testing.T, err error, reason string) {
	t.Helper()
	if refusal, refused := errors.AsType[*service.Refusal](err); refused && refusal.Reason != reason || !refused && (err != nil || reason != "") {
		t.Fatalf("have %v, want %q", err, reason)
	}
}
