package service_test

import (
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"testing"
	"time"

	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func office() *service.Caller {
	return &service.Caller{Address: netip.MustParseAddr("198.51.100.7"), Origin: session.OriginLogin}
}

func TestAnOfficeSignsInAtOnce(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		lax, spec := f.withoutTOTP(), f.declare(right)
		for i := range 100 {
			f.AddUser(fmt.Sprint("user", i), spec)
		}
		var people sync.WaitGroup
		for i := range 100 {
			people.Go(func() {
				if _, err := lax.SignIn(t.Context(), office(), protocol.SignIn{User: fmt.Sprint("user", i), Password: right}); err != nil {
					t.Error(err)
				}
			})
		}
		people.Wait()
		f.expectSessions(100)
	})
}

func TestGuessesAtOnceCannotOverdrawAnAddress(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		reasons := make(chan string, 100)
		for range cap(reasons) {
			go func() {
				_, err := f.service.SignIn(t.Context(), office(), protocol.SignIn{User: "nobody"})
				reasons <- err.Error()
			}()
		}
		counts := map[string]int{}
		for range cap(reasons) {
			counts[<-reasons]++
		}
		if counts["UnknownUser"] != 30 || counts["AddressThrottled"] != 70 {
			t.Errorf("have %v", counts)
		}
	})
}

func TestAnOutageIsToldAlikeAndCostsNoAllowance(t *testing.T) {
	for _, verb := range []string{"get", "update"} {
		run(t, func(t *testing.T, f *fixture) {
			f.enrol("alice", adminv1.UserSpec{})
			down := true
			replica := service.New(f.Replica(func(action clienttesting.Action) error {
				if down && action.GetVerb() == verb {
					return errors.New("etcd is full")
				}
				return nil
			}))
			for range 20 {
				for _, guess := range []protocol.SignIn{
					{User: "alice", Password: right, Code: f.code()}, {User: "alice", Password: right}, {User: "alice", Password: wrong}, {User: "nobody"},
				} {
					started := time.Now()
					_, err := replica.SignIn(t.Context(), office(), guess)
					if err == nil || service.Public(err) != service.Public(errors.New("any fault")) || time.Since(started) != 0 {
						t.Fatalf("%+v got %v after %s", guess, err, time.Since(started))
					}
				}
			}
			down = false
			time.Sleep(2 * time.Second)
			_, err := replica.SignIn(t.Context(), office(), protocol.SignIn{User: "alice", Password: right, Code: f.code()})
			must(t, err)
		})
	}
}
