package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

// The people and Groups of requests are apart from the others and change less often, or no request would last.
var (
	askers      = []string{"asker-0", "asker-1", "asker-2", "asker-3"}
	teams       = []string{"staff", "leads"}
	requestable = []string{"gold", "silver"}
)

// asking is the part of a World that is about requests.
type asking struct {
	// Phases are those in which RequestsAgree has found a request.
	Phases  sets.Set[adminv1.RequestPhase]
	endings endings
	// trustedFrom is when the controller starts to trust the new admission policy.
	trustedFrom time.Time
	records     int
}

func (w *World) setUpRequests(ctx context.Context) error {
	w.asking = asking{
		Phases: sets.New[adminv1.RequestPhase](), trustedFrom: time.Now().Add(2 * time.Second),
		endings: endings{sets.New[types.UID](), sets.New[types.UID](), map[string]time.Time{}},
	}
	for _, name := range slices.Concat(teams, requestable) {
		if err := w.writeRules(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range askers {
		if err := w.putUser(ctx, directory, name, adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "staff"}, {Name: "leads"}}}); err != nil {
			return err
		}
	}
	return nil
}

// ChangeRequests makes one random change that bears on requests. People act with their own tokens, and what the
// server refuses them is no error.
func (w *World) ChangeRequests(ctx context.Context) error {
	time.Sleep(time.Until(w.trustedFrom))
	before, err := Read(ctx, w.cluster)
	if err != nil {
		return err
	}
	from := time.Now()
	switch n := w.rand.IntN(20); {
	case n < 6:
		err = w.ask(ctx, before)
	case n < 16:
		err = w.decide(ctx, before)
	case n < 18:
		err = w.changeAsker(ctx)
	default:
		err = w.changeRules(ctx)
	}
	if apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		err = nil
	}
	w.endings.note(before, from.Add(-time.Second), time.Now())
	after, readErr := Read(ctx, w.cluster)
	if readErr == nil {
		w.endings.note(after, from, time.Now())
	}
	return errors.Join(err, readErr)
}

func (w *World) as(ctx context.Context, name string) (adminclient.AdminV1Interface, error) {
	config, err := w.cluster.ConfigFor(ctx, directory, name)
	if err != nil {
		return nil, err
	}
	client, err := versioned.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.AdminV1(), nil
}

func (s *State) open(now time.Time) []adminv1.AccessRequest {
	return slices.DeleteFunc(slices.Clone(s.Requests), func(r adminv1.AccessRequest) bool { return s.verdictsOn(&r).over(now) })
}

func (w *World) ask(ctx context.Context, s *State) error {
	holder, group := Pick(w.rand, askers...), s.directoryGroup(Pick(w.rand, requestable...))
	author, seconds, forge := Pick(w.rand, holder, holder, Pick(w.rand, askers...)), Pick[int64](w.rand, 2, 3600, 3600), w.chance(10)
	if group == nil || group.Spec.Requests == nil || len(s.open(time.Now())) >= 10 {
		return nil
	}
	sa, err := w.cluster.Kube.CoreV1().ServiceAccounts(directory).Get(ctx, holder, metav1.GetOptions{})
	if err != nil {
		return err
	}
	spec := adminv1.AccessRequestSpec{
		Author: AccountName(directory, author), User: holder, ServiceAccountUID: sa.UID, Group: group.Name, GroupUID: group.UID,
		Rules: *group.Spec.Requests, DurationSeconds: seconds, Reason: "model",
	}
	if forge {
		spec.Rules.Approvals = new(int32(0))
	}
	client, err := w.as(ctx, author)
	if err != nil {
		return err
	}
	w.records++
	name := fmt.Sprint(author, "-", 100+w.records%900)
	_, err = client.AccessRequests(directory).Create(ctx, &adminv1.AccessRequest{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	return err
}

// decide mostly takes an open request, and now and then one that is over, or lies about it.
func (w *World) decide(ctx context.Context, s *State) error {
	requests := s.open(time.Now())
	if w.chance(6) || len(requests) == 0 {
		requests = s.Requests
	}
	if len(requests) == 0 {
		return nil
	}
	r, author := Pick(w.rand, requests...), Pick(w.rand, askers...)
	spec := adminv1.AccessDecisionSpec{Author: AccountName(directory, author), Verdict: adminv1.Approve, Request: r.Name, RequestUID: r.UID, Group: r.Spec.Group, User: r.Spec.User}
	switch w.rand.IntN(12) {
	case 0:
		spec.Verdict = adminv1.Deny
	case 1:
		spec.Verdict = adminv1.End
	case 2:
		spec.Group = Pick(w.rand, requestable...)
	case 3:
		spec.User = Pick(w.rand, askers...)
	}
	client, err := w.as(ctx, author)
	if err != nil {
		return err
	}
	w.records++
	meta := metav1.ObjectMeta{Name: fmt.Sprint(author, "-", 1000+w.records%9000), Labels: map[string]string{adminv1.LabelRequest: string(r.UID)}}
	_, err = client.AccessDecisions(directory).Create(ctx, &adminv1.AccessDecision{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	return err
}

func (w *World) changeAsker(ctx context.Context) error {
	name := Pick(w.rand, askers...)
	if w.chance(8) {
		return w.cluster.Roster.AdminV1().Users(directory).Delete(ctx, name, metav1.DeleteOptions{})
	}
	spec := adminv1.UserSpec{IsActive: new(!w.chance(10))}
	for _, team := range teams {
		if !w.chance(4) {
			spec.Groups = append(spec.Groups, adminv1.Membership{Name: team, ExpiresAt: w.expiry(6)})
		}
	}
	if w.chance(8) {
		spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: name + "-kubeconfig"}
	}
	return w.putUser(ctx, directory, name, spec)
}

func (w *World) changeRules(ctx context.Context) error {
	name := Pick(w.rand, slices.Concat(requestable, requestable, teams)...)
	if w.chance(6) {
		if err := w.cluster.Roster.AdminV1().Groups(directory).Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
			return err
		}
		without, err := Read(ctx, w.cluster)
		if err != nil {
			return err
		}
		w.endings.note(without, time.Now(), time.Now())
	}
	return w.writeRules(ctx, name)
}

func (w *World) writeRules(ctx context.Context, name string) error {
	var spec adminv1.GroupSpec
	if slices.Contains(requestable, name) {
		spec.Grants = append(w.grants(), adminv1.Grant{Name: "asked", ClusterRole: SteadyRole, Namespaces: []string{Pick(w.rand, Steady, tenant)}})
		spec.Requests = &adminv1.RequestRules{
			From: []string{"staff", "gold"}, Approvers: []string{"leads", "gold"}, Approvals: new(Pick[int32](w.rand, 0, 1, 1, 2)), MaxDurationSeconds: 3600,
		}
	}
	return w.putGroup(ctx, directory, name, spec)
}
