package main

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"

	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/secrets"
)

func TestAFreshStartWaitsForNoSleepingInformer(t *testing.T) {
	test(t, func(f *fixture) {
		f.kube.PrependWatchReactor("*", clienttesting.DefaultWatchReactor(nil, apierrors.NewTooManyRequests("not now", 0)))
		// A fake that is known for one gets no streaming lists.
		clients := caches.Clients{Kube: struct{ kubernetes.Interface }{f.kube}, Roster: f.roster, Metadata: f.metadata}
		const outage = 50 * time.Second
		ctx, cancel := context.WithTimeout(f.t.Context(), outage)
		defer cancel()
		start := time.Now()
		err := (&process{options: options{directory: dir}}).lead(ctx, clients, secrets.Address{})
		if late := time.Since(start) - outage; err == nil || late > 0 {
			f.t.Errorf("it returned %v, %s of simulated time late", err, late)
		}
		f.wait(2 * time.Minute)
	})
}
