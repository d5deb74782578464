package leader

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func candidate(kube *fake.Clientset, name string) *Election {
	return &Election{Interface: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: "system", Name: LeaseName}, Client: kube.CoordinationV1(), LockConfig: resourcelock.ResourceLockConfig{Identity: name},
	}}
}

func TestTheLeaseIsReleasedOnlyAfterTheWorkersStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kube := fake.NewSimpleClientset()
		first, stopFirst := context.WithCancel(t.Context())
		var stopped time.Time
		go func() {
			_ = candidate(kube, "first").Run(first, func(ctx context.Context) error {
				<-ctx.Done()
				time.Sleep(5 * time.Second)
				stopped = time.Now()
				return nil
			})
		}()
		synctest.Wait()
		time.AfterFunc(time.Minute, stopFirst)
		finished := errors.New("finished")
		err := candidate(kube, "second").Run(t.Context(), func(context.Context) error { return finished })
		if after := time.Since(stopped); !errors.Is(err, finished) || after > 3*retryPeriod {
			t.Errorf("the second replica led %s after the first had stopped, and returned %v", after, err)
		}
	})
}

type accepting struct{}

func (accepting) RoundTrip(*http.Request) (*http.Response, error) {
	return httptest.NewRecorder().Result(), nil
}

func TestALeaderThatCannotRenewStopsWriting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kube := fake.NewSimpleClientset()
		var down atomic.Bool
		kube.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return down.Load(), nil, errors.New("down") })
		election := candidate(kube, "only")
		send := func(method string) error {
			response, err := election.Fence(accepting{}).RoundTrip(httptest.NewRequest(method, "/", nil))
			if err == nil {
				response.Body.Close()
			}
			return err
		}
		err := election.Run(t.Context(), func(ctx context.Context) error {
			if err := send(http.MethodPut); err != nil {
				t.Errorf("the leader's write gave %v", err)
			}
			down.Store(true)
			time.Sleep(renewDeadline + time.Millisecond)
			if write, read := send(http.MethodPut), send(http.MethodGet); !errors.Is(write, ErrLost) || read != nil {
				t.Errorf("without the Lease, a write gave %v and a read %v", write, read)
			}
			<-ctx.Done()
			return nil
		})
		if !errors.Is(err, ErrLost) {
			t.Errorf("Run returned %v", err)
		}
	})
}
