package main

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
)

func (f *asking) editRequest(name string, edit func(*adminv1.AccessRequest)) {
	r := f.request(name)
	edit(r)
	r.ResourceVersion = f.nextVersion("accessrequests")
	must(f.t, f.roster.Tracker().Update(requestsResource, r, dir))
	f.wait(time.Second)
}

// refuseOnRequests has one kind of write to requests fail, until the result is called.
func (f *asking) refuseOnRequests(verb string) (allow func()) {
	var allowed atomic.Bool
	f.roster.Lock() // The loops are running.
	defer f.roster.Unlock()
	f.roster.PrependReactor(verb, "accessrequests", func(clienttesting.Action) (bool, runtime.Object, error) { return !allowed.Load(), nil, errRefused })
	return func() { allowed.Store(true); f.wait(time.Minute) }
}

func TestADenialDeletedBeforeTheLabelRevivesNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		allow := f.refuseOnRequests("patch")
		f.decide("r", adminv1.Deny)
		must(f.t, f.roster.Tracker().Delete(decisionsResource, dir, "r-Deny"))
		f.wait(time.Minute)
		f.expectBound()
		allow()
		f.downFor(time.Second)
		f.expectBound()
		f.expectPhase("r", adminv1.RequestEnded, "ended by Roster")
	})
}

func TestAnEndWithOnlyItsLabelGetsItsDecisionAfterARestart(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		f.refuse.Store("create accessdecisions")
		f.editUser("alice", func(u *adminv1.User) { u.Spec.Groups = nil })
		f.wait(time.Minute)
		f.stop()
		f.refuse.Store("")
		f.editUser("alice", func(u *adminv1.User) { u.Spec = memberOf("dev") })
		f.start()
		f.wait(time.Minute)
		f.expectBound()
		f.expectPhase("r", adminv1.RequestEnded, "ended by Roster")
		if end := f.request("r").Status.EndsAt; end.After(time.Now()) {
			f.t.Errorf("it is said to end at %s", end)
		}
	})
}

func TestRemovingTheLabelRevivesNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		f.decide("r", adminv1.Deny)
		f.wait(time.Minute)
		must(f.t, f.roster.Tracker().Delete(decisionsResource, dir, "r-Deny"))
		f.wait(time.Minute)
		f.editRequest("r", func(r *adminv1.AccessRequest) { delete(r.Labels, adminv1.LabelEnded) })
		f.expectBound()
		f.downFor(time.Second)
		f.expectBound()
		f.expectPhase("r", adminv1.RequestEnded, "ended by Roster")
	})
}

func TestAClockThatStepsBackRevivesNothing(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		allow := f.refuseOnRequests("patch")
		f.wait(time.Hour)
		f.expectBound()
		// Simulated time only goes forward, so the request moves in its place.
		f.editRequest("r", func(r *adminv1.AccessRequest) {
			r.CreationTimestamp.Time = r.CreationTimestamp.Add(30 * time.Minute)
			r.Labels[adminv1.LabelVerified] = f.loops.Caches.Request(r.UID).Stamp(r.CreationTimestamp.Time)
		})
		f.expectBound()
		allow()
		f.expectBound()
		f.expectPhase("r", adminv1.RequestEnded, "ended by Roster")
	})
}

// The admission policy does not judge the status, so it must decide nothing.
func TestAFalseStatusKeepsNoAccess(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		f.wait(time.Minute)
		f.refuseOnRequests("update")
		f.editRequest("r", func(r *adminv1.AccessRequest) { r.Status.Phase = adminv1.RequestEnded })
		f.expectBound("alice")
		f.decide("r", adminv1.Deny)
		f.expectBound()
	})
}

func TestLeavingBeforeTheFirstSyncIsFinal(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.ask("r", "bob")
		f.stop()
		ctx, stop := f.assemble()
		var running sync.WaitGroup
		defer func() { stop(); running.Wait(); f.wait(time.Second) }()
		for _, groups := range [][]adminv1.Membership{nil, memberOf("dev").Groups} {
			f.editUser("alice", func(u *adminv1.User) { u.Spec.Groups = groups })
			f.wait(time.Second)
		}
		running.Go(func() {
			if err := f.loops.Run(ctx, 2, f.users.Run); err != nil {
				f.t.Error(err)
			}
		})
		f.wait(time.Minute)
		f.expectBound()
		f.expectPhase("r", adminv1.RequestEnded, "in no Group that may ask")
	})
}

func TestASlowClockLetsInNothingFromBeforeThePolicy(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		// By the API server's clock, which is a minute ahead, the policy returns after the request is made.
		f.stop()
		returned := policy()[0].(*admissionv1.ValidatingAdmissionPolicy)
		returned.UID, returned.CreationTimestamp = "returned", metav1.NewTime(time.Now().Add(time.Minute))
		must(f.t, f.kube.Tracker().Update(policiesResource, returned, ""))
		f.ask("forged", "bob")
		f.editRequest("forged", func(r *adminv1.AccessRequest) { r.CreationTimestamp.Time = r.CreationTimestamp.Add(50 * time.Second) })
		f.start()
		f.wait(2 * time.Second)
		f.expectBound()
		f.expectPhase("forged", adminv1.RequestEnded, request.PolicyChanged)
	})
}
