package service_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminv1client "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func TestFailuresLookAlike(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol("alice", adminv1.UserSpec{})
		f.enrol("declared", f.declare(right))
		f.enrol("expired", adminv1.UserSpec{ExpiresAt: &metav1.Time{Time: time.Now().Add(time.Second)}})
		f.enrol("namesake", adminv1.UserSpec{})
		f.AddUser("namesake", adminv1.UserSpec{})
		f.Invite(f.AddUser("invited", adminv1.UserSpec{}), invite.KeepPending)
		suspended, _ := f.enrol("suspended", adminv1.UserSpec{})
		suspended.Spec.IsActive = ptr.To(false)
		f.update(suspended)
		f.enrol("throttled", adminv1.UserSpec{})
		for range 5 {
			_, err := f.signIn(f.service, "throttled", right, "")
			expect(t, err, "WrongCode")
		}

		// The cases make from none to five requests, and each request takes time.
		slow := service.New(f.Replica(func(clienttesting.Action) error {
			time.Sleep(30 * time.Millisecond)
			return nil
		}))
		answers := map[string][]string{}
		for _, c := range []struct {
			service                      *service.Service
			user, password, code, reason string
		}{
			{slow, "throttled", right, f.code(), "AccountThrottled"},
			{slow, "nobody", right, f.code(), "UnknownUser"},
			{slow, "../not a name", right, f.code(), "UnknownUser"},
			{slow, "suspended", right, f.code(), "Inactive"},
			{slow, "expired", right, f.code(), "Expired"},
			{slow, "invited", "", f.code(), "InvitePending"},
			{slow, "namesake", right, f.code(), "NoPassword"},
			{slow, "declared", wrong, f.code(), "WrongPassword"},
			{slow, "alice", wrong, f.code(), "WrongPassword"},
			{slow, "alice", right, "", "WrongCode"},
			{slow, "alice", wrong, "", "WrongPasswordAndCode"},
			{f.failing("update"), "alice", right, "", "WriteFailed"},
			{f.failing("update"), "alice", right, f.code(), "WriteFailed"},
		} {
			started := time.Now()
			_, err := f.signIn(c.service, c.user, c.password, c.code)
			expect(t, err, c.reason)
			answer := fmt.Sprint(service.Public(err), time.Since(started))
			answers[answer] = append(answers[answer], c.user+" "+c.reason)
		}
		if len(answers) != 1 {
			t.Errorf("the answers or their times differ: %q", answers)
		}
	})
}

type busyHasher struct{ logintest.Hasher }

func (busyHasher) Verify(context.Context, string, string) (bool, error) {
	return false, password.ErrBusy
}

func TestABusyServiceGivesNoNameAway(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol("alice", adminv1.UserSpec{})
		options := f.Replica(func(clienttesting.Action) error {
			time.Sleep(30 * time.Millisecond)
			return nil
		})
		options.Hasher = busyHasher{}
		took := func(user string) time.Duration {
			started := time.Now()
			if _, err := f.signIn(service.New(options), user, wrong, ""); !errors.Is(err, password.ErrBusy) {
				t.Fatalf("have %v", err)
			}
			return time.Since(started)
		}
		if known, unknown := took("alice"), took("nobody"); known != unknown {
			t.Errorf("a User takes %s, and another name %s", known, unknown)
		}
	})
}

func TestACodeWorksOnce(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol("alice", adminv1.UserSpec{})
		code := f.code()
		f.try(f.service, wrong, code, "WrongPassword")
		_, err := f.signIn(f.service, " Alice ", right, code)
		must(t, err)
		f.try(service.New(f.Replica(nil)), right, code, "WrongCode")

		time.Sleep(step)
		slow := f.overtaken("update", func() { f.try(f.service, right, f.code(), "") })
		f.try(slow, right, f.code(), "WrongCode")
		f.expectSessions(3)
	})
}

func TestAccountThrottle(t *testing.T) {
	for name, guess := range map[string]func(*fixture, *service.Service){
		"passwords": func(f *fixture, s *service.Service) { f.try(s, wrong, f.code(), "WrongPassword") },
		"codes":     func(f *fixture, s *service.Service) { f.try(s, right, "guess", "WrongCode") },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, f *fixture) {
				_, existing := f.enrol("alice", adminv1.UserSpec{})
				for range 4 {
					guess(f, service.New(f.Replica(nil)))
				}
				for _, seconds := range []int{30, 60, 120, 240, 480, 960, 1920, 3600, 3600} {
					guess(f, service.New(f.Replica(nil)))
					time.Sleep(time.Duration(seconds-3) * time.Second)
					f.try(f.service, right, f.code(), "AccountThrottled")
					must(t, f.renew(existing))
					time.Sleep(3 * time.Second)
				}
				f.try(f.service, right, f.code(), "")

				// A success wipes the slate.
				time.Sleep(step)
				guess(f, f.service)
				f.try(f.service, right, f.code(), "")
			})
		})
	}
}

func TestAStrangerCannotKeepAnyoneOut(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.enrol("alice", adminv1.UserSpec{})
		for range 50 {
			f.try(f.service, wrong, "guess", "WrongPasswordAndCode")
		}
		f.try(f.service, right, f.code(), "")
	})
}

func TestGuessesAtOnceCannotOutrunTheThrottle(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.AddUser("alice", f.declare(right))
		reasons := make(chan string, 40)
		var guesses sync.WaitGroup
		for range cap(reasons) {
			replica, caller := f.withoutTOTP(), f.caller()
			guesses.Go(func() {
				_, err := replica.SignIn(t.Context(), caller, protocol.SignIn{User: "alice", Password: wrong})
				reasons <- err.Error()
			})
		}
		guesses.Wait()
		counts := map[string]int{}
		for range cap(reasons) {
			counts[<-reasons]++
		}
		if counts["WrongPassword"] != 5 || counts["AccountThrottled"] != 35 {
			t.Errorf("have %v", counts)
		}
	})
}

func TestAddressThrottle(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		lax := f.withoutTOTP()
		f.AddUser("alice", f.declare(right))
		caller := func(address string) *service.Caller {
			return &service.Caller{Address: netip.MustParseAddr(address), Origin: session.OriginLogin}
		}
		signIn := func(address, user string) (*service.Login, error) {
			return lax.SignIn(t.Context(), caller(address), protocol.SignIn{User: user, Password: right})
		}

		var existing *service.Login
		for range 50 {
			var err error
			existing, err = signIn("2001:db8::1", "alice")
			must(t, err)
		}
		var guesses sync.WaitGroup
		for i := range 30 {
			guesses.Go(func() { _, _ = signIn(fmt.Sprintf("2001:db8::%x", i), fmt.Sprint("user", i)) })
		}
		time.Sleep(logintest.HashTime / 2)
		_, err := signIn("2001:db8::1", "alice")
		expect(t, err, "AddressThrottled")
		guesses.Wait()

		_, err = lax.Resume(t.Context(), caller("2001:db8::1"), existing.Ticket())
		must(t, err)
		_, err = signIn("2001:db8:0:1::1", "alice")
		must(t, err)
		time.Sleep(6 * time.Second)
		_, err = signIn("2001:db8::1", "alice")
		must(t, err)
	})
}

func TestAnOutageLogsNoTypedName(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		down := service.New(f.Replica(func(action clienttesting.Action) error {
			if !action.Matches("get", "users") {
				return nil
			}
			return errors.New(`Get "https://api/namespaces/roster-users/users/my-password": users "my-password" is forbidden`)
		}))
		if _, err := f.signIn(down, "my-password", "", ""); err == nil || strings.Contains(err.Error(), "my-password") || !strings.Contains(err.Error(), "forbidden") {
			t.Errorf("have %v", err)
		}
	})
}

// slowUsers is an API server that takes a second to find a User.
type slowUsers struct {
	adminv1client.AdminV1Interface
	waiting *atomic.Int32
}

func (s slowUsers) Users(namespace string) adminv1client.UserInterface {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	time.Sleep(time.Second)
	return s.AdminV1Interface.Users(namespace)
}

func TestGuessesLeaveTheAPIServerToRenewals(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		_, login := f.enrol("alice", adminv1.UserSpec{})
		options, waiting := f.Replica(nil), new(atomic.Int32)
		options.Admin = slowUsers{options.Admin, waiting}
		f.service = service.New(options)
		var guesses sync.WaitGroup
		defer guesses.Wait()
		for range 40 {
			caller := f.caller()
			guesses.Go(func() { _, _ = f.service.SignIn(t.Context(), caller, protocol.SignIn{User: "alice"}) })
		}
		synctest.Wait()
		reading, started := waiting.Load(), time.Now()
		must(t, f.renew(login))
		if reading != 4 || time.Since(started) != time.Second {
			t.Errorf("%d guesses read at once, and a renewal took %s", reading, time.Since(started))
		}
	})
}
