package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/review/history"
)

const (
	// late is how long a fault can keep a change from a running controller.
	late = lasts + 2*time.Second
	// repaired is how long a binding that was removed by hand may be missing within one span.
	repaired = 10*time.Second + late
)

// sample is what was really bound at some moment between from and to, and who led then.
type sample struct {
	from, to time.Time
	bound    sets.Set[model.Fact]
	leader   string
	renewed  time.Time
}

// auditHistory samples the real bindings. The function that it returns checks the history against them and
// against the oracle, once the cluster has settled.
func (r *run) auditHistory() func() {
	var samples []sample
	stop := r.repeat(250*time.Millisecond, func(ctx context.Context) error {
		s := sample{from: time.Now(), bound: sets.New[model.Fact]()}
		bindings, err1 := r.Kube.RbacV1().RoleBindings("").List(ctx, metav1.ListOptions{})
		clusterBindings, err2 := r.Kube.RbacV1().ClusterRoleBindings().List(ctx, metav1.ListOptions{})
		lease, err3 := r.Kube.CoordinationV1().Leases(adminv1.SystemNamespace).Get(ctx, "roster-controller", metav1.GetOptions{})
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		for _, binding := range clusterBindings.Items {
			bindings.Items = append(bindings.Items, rbacv1.RoleBinding(binding))
		}
		for _, binding := range bindings.Items {
			s.bound.Insert(factsOf(&binding)...)
		}
		s.to, s.leader, s.renewed = time.Now(), ptr.Deref(lease.Spec.HolderIdentity, ""), lease.Spec.RenewTime.Time
		samples = append(samples, s)
		return nil
	})
	return func() {
		stop()
		var answer *history.Answer
		harness.Eventually(r.t, func() (err error) {
			if answer, err = history.Read(r.t.Context(), r.Kube.CoreV1(), history.Query{}); err != nil {
				return err
			}
			return r.historyIsCurrent(answer)
		})
		spans, inexact := spansByFact(answer), 0
		for fact, spans := range spans {
			if !r.granted.Has(fact) && fact.Who != intruder {
				r.t.Errorf("in the history but never granted: %+v", fact)
			}
			for _, span := range spans {
				if span.Began.Inexact || span.Ended != nil && span.Ended.Inexact {
					inexact++
				}
				harness.Must(r.t, wasBound(fact, span, samples))
			}
		}
		checked, err := wasRecorded(spans, samples)
		harness.Must(r.t, err)
		r.t.Logf("history: %d spans, %d of them entered by comparison, agree with %d sightings in %d samples", len(answer.Access), inexact, checked, len(samples))
	}
}

func spansByFact(answer *history.Answer) map[model.Fact][]*history.Span {
	spans := map[model.Fact][]*history.Span{}
	for _, span := range answer.Access {
		for _, place := range span.Places() {
			fact := factsOf(&rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: place, Name: "roster:"}, RoleRef: rbacv1.RoleRef{Kind: span.RoleKind, Name: span.Role},
				Subjects: []rbacv1.Subject{{Kind: span.Who.Kind, Namespace: span.Who.Namespace, Name: span.Who.Name}},
			})[0]
			spans[fact] = append(spans[fact], span)
		}
	}
	return spans
}

// historyIsCurrent checks that the open spans, and each User's last event, are what the oracle says.
func (r *run) historyIsCurrent(answer *history.Answer) error {
	state, err := model.Read(r.t.Context(), r.ControlPlane)
	if err != nil {
		return err
	}
	active, wantActive, existing, wantExisting := sets.New[history.Who](), sets.New[history.Who](), sets.New[history.Who](), sets.New[history.Who]()
	for _, user := range state.Users {
		who := history.Who{Kind: rbacv1.ServiceAccountKind, Namespace: user.Namespace, Name: user.Name, UID: user.UID}
		if wantExisting.Insert(who); model.Active(&user, time.Now()) {
			wantActive.Insert(who)
		}
	}
	for _, event := range answer.Events {
		if existing.Insert(event.Who); event.Cause == history.CauseDeleted {
			existing.Delete(event.Who)
		}
		if active.Delete(event.Who); event.Cause == history.CauseCreated || event.Cause == history.CauseResumed {
			active.Insert(event.Who)
		}
	}
	open := sets.New[model.Fact]()
	for fact, spans := range spansByFact(answer) {
		for _, span := range spans {
			if span.Ended != nil {
				continue
			}
			if open.Has(fact) || span.Who.Namespace != "" && !wantActive.Has(span.Who) {
				return fmt.Errorf("a span is open twice, or for an earlier User of the name: %+v", span)
			}
			open.Insert(fact)
		}
	}
	return errors.Join(same("open in the history", open, state.Facts(time.Now())),
		same("Users in the history", existing, wantExisting), same("active in the history", active, wantActive))
}

// wasBound checks that a span claims no long time in which its fact was not bound.
func wasBound(fact model.Fact, span *history.Span, samples []sample) error {
	var missing time.Duration
	for i, s := range samples {
		if i == 0 || s.from.Before(span.Began.At) || span.Ended != nil && s.to.After(span.Ended.Earliest()) {
			continue
		}
		// An outage leaves a hole in the samples, in which no controller can work either.
		if missing += min(s.to.Sub(samples[i-1].to), time.Second); s.bound.Has(fact) {
			missing = 0
		}
		if missing > repaired {
			return fmt.Errorf("at %s, %+v had not been bound for %s: %+v, ended %+v", s.from, fact, missing, span, span.Ended)
		}
	}
	return nil
}

// wasRecorded checks that whatever was seen bound is in a span, and counts the sightings. Only what came
// and went around the loss of a leader may be missing, and a subject that was added by hand.
func wasRecorded(spans map[model.Fact][]*history.Span, samples []sample) (checked int, err error) {
	var losses [][2]time.Time
	for i := 1; i < len(samples); i++ {
		if samples[i].leader != samples[i-1].leader {
			losses = append(losses, [2]time.Time{samples[i-1].renewed.Add(-late), samples[i].to.Add(late)})
		}
	}
	for i, s := range samples {
		for fact := range s.bound {
			if slices.ContainsFunc(spans[fact], func(span *history.Span) bool {
				return !span.Began.Earliest().After(s.to.Add(late)) && (span.Ended == nil || !span.Ended.At.Before(s.from.Add(-time.Second)))
			}) {
				checked++
				continue
			}
			first, last := i, i
			for first > 0 && samples[first-1].bound.Has(fact) {
				first--
			}
			for last+1 < len(samples) && samples[last+1].bound.Has(fact) {
				last++
			}
			excused := func(loss [2]time.Time) bool {
				return samples[first].to.After(loss[0]) && samples[last].from.Before(loss[1])
			}
			if fact.Who != intruder && !slices.ContainsFunc(losses, excused) {
				return 0, fmt.Errorf("%+v was bound from %s to %s, and the history does not have it at %s", fact, samples[first].from, samples[last].to, s.from)
			}
		}
	}
	return checked, nil
}
