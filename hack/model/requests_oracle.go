package model

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/hack/controlplane"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Asked is the part of a State that is about requests.
type Asked struct {
	Requests  []adminv1.AccessRequest
	Decisions []adminv1.AccessDecision
	// accounts has "name UID" of each ServiceAccount in the directory, with the UID of the User it was made for.
	accounts map[string]string
}

func (a *Asked) read(ctx context.Context, c *controlplane.ControlPlane) error {
	all := metav1.ListOptions{}
	requests, err1 := c.Roster.AdminV1().AccessRequests(directory).List(ctx, all)
	decisions, err2 := c.Roster.AdminV1().AccessDecisions(directory).List(ctx, all)
	accounts, err3 := c.Kube.CoreV1().ServiceAccounts(directory).List(ctx, all)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	a.Requests, a.Decisions, a.accounts = requests.Items, decisions.Items, map[string]string{}
	for _, sa := range accounts.Items {
		owner := sa.Annotations["admin.kuberoster.io/owner"]
		a.accounts[sa.Name+" "+string(sa.UID)] = owner[strings.LastIndex(owner, "/")+1:]
	}
	return nil
}

// verdicts is what a request's decisions add up to.
type verdicts struct {
	approved bool
	// until is zero unless it is approved.
	until                  time.Time
	byPerson, byController bool
}

func (v verdicts) over(now time.Time) bool {
	return v.byPerson || v.byController || v.approved && !v.until.After(now)
}

func (s *State) verdictsOn(r *adminv1.AccessRequest) (v verdicts) {
	first := map[string]time.Time{r.Spec.Author: r.CreationTimestamp.Time}
	for _, d := range s.Decisions {
		switch at, again := first[d.Spec.Author]; {
		case d.Spec.RequestUID != r.UID || d.Spec.Group != r.Spec.Group || d.Spec.User != r.Spec.User:
		case d.Spec.Author == AccountName("roster-system", controlplane.ControllerAccount):
			v.byController = true
		case d.Spec.Verdict != "Approve":
			v.byPerson = true
		case !again || d.CreationTimestamp.Time.Before(at):
			first[d.Spec.Author] = d.CreationTimestamp.Time
		}
	}
	delete(first, AccountName(directory, r.Spec.User))
	times := []time.Time{r.CreationTimestamp.Time}
	for _, at := range first {
		times = append(times, at)
	}
	slices.SortFunc(times, time.Time.Compare)
	if needed := int(*r.Spec.Rules.Approvals); needed < len(times) {
		v.approved, v.until = true, times[needed].Add(time.Duration(r.Spec.DurationSeconds)*time.Second)
	}
	return v
}

func (s *State) directoryGroup(name string) *adminv1.Group {
	for i, group := range s.Groups {
		if group.Namespace == directory && group.Name == name {
			return &s.Groups[i]
		}
	}
	return nil
}

func (s *State) writtenIn(user *adminv1.User, groups []string, now time.Time) bool {
	return user.Namespace == directory && Active(user, now) && slices.ContainsFunc(user.Spec.Groups, func(m adminv1.Membership) bool {
		return slices.Contains(groups, m.Name) && !over(m.ExpiresAt, now) && s.directoryGroup(m.Name) != nil
	})
}

// stands reports whether the holder and the Group still allow a request, and whether the rules are as they were.
func (s *State) stands(r *adminv1.AccessRequest, now time.Time) (allowed, sameRules bool) {
	group := s.directoryGroup(r.Spec.Group)
	if group == nil || group.UID != r.Spec.GroupUID || group.Spec.Requests == nil {
		return false, false
	}
	return slices.ContainsFunc(s.Users, func(user adminv1.User) bool {
		return s.accounts[r.Spec.User+" "+string(r.Spec.ServiceAccountUID)] == string(user.UID) && s.writtenIn(&user, group.Spec.Requests.From, now)
	}), reflect.DeepEqual(r.Spec.Rules, *group.Spec.Requests)
}

// gives reports whether a request makes its holder a member.
func (s *State) gives(r *adminv1.AccessRequest, now time.Time) bool {
	v := s.verdictsOn(r)
	allowed, sameRules := s.stands(r, now)
	// Whether an approval or a change of the rules came first is the controller's to say, with its label.
	return v.approved && !v.over(now) && allowed && (sameRules || r.Labels[adminv1.LabelVerified] != "")
}

// rights returns who may ask for and approve what.
func (s *State) rights(now time.Time) (facts []Fact) {
	for _, group := range s.Groups {
		for _, user := range s.Users {
			if rules := group.Spec.Requests; rules != nil && group.Namespace == directory {
				if s.writtenIn(&user, rules.From, now) {
					facts = append(facts, Fact{AccountName(directory, user.Name), directory, "Role/roster:request:" + group.Name})
				}
				if s.writtenIn(&user, rules.Approvers, now) && user.Spec.KubeconfigSecret == nil {
					facts = append(facts, Fact{AccountName(directory, user.Name), directory, "Role/roster:approve:" + group.Name})
				}
			}
		}
	}
	return facts
}

// endings remember what the present state cannot show: why a request could be ended, or had to be.
type endings struct {
	may, must sets.Set[types.UID]
	// botUntil has when each account was last seen to be a bot.
	botUntil map[string]time.Time
}

// lag is how late the controller may hear that a membership was lengthened, and so see it run out.
const lag = time.Minute

// note takes in a state that held from one time to another.
func (e endings) note(s *State, from, to time.Time) {
	for _, user := range s.Users {
		if user.Spec.KubeconfigSecret != nil {
			e.botUntil[AccountName(user.Namespace, user.Name)] = to
		}
	}
	for _, r := range s.Requests {
		v := s.verdictsOn(&r)
		if allowed, sameRules := s.stands(&r, to.Add(lag)); !allowed || !sameRules && r.Labels[adminv1.LabelVerified] == "" {
			e.may.Insert(r.UID)
		}
		if allowed, sameRules := s.stands(&r, from); r.Status.Phase != "" && (!allowed || !sameRules && !v.approved) {
			e.must.Insert(r.UID)
		}
	}
}

// approvedByBot reports whether a bot's token may have made one of a request's approvals. The controller may be late
// to delete that token, and the API server trusts it for a while longer.
func (e endings) approvedByBot(s *State, r *adminv1.AccessRequest) bool {
	wasBot := func(author string, at metav1.Time) bool {
		return author != AccountName(directory, r.Spec.User) && at.Time.Before(e.botUntil[author].Add(2*lag))
	}
	return wasBot(r.Spec.Author, r.CreationTimestamp) || slices.ContainsFunc(s.Decisions, func(d adminv1.AccessDecision) bool {
		return d.Spec.RequestUID == r.UID && d.Spec.Verdict == "Approve" && wasBot(d.Spec.Author, d.CreationTimestamp)
	})
}

// RequestsAgree checks each request's status, and that the controller ended none without cause. calm means
// that it never stopped watching and the policy never went: then it must also have ended each one whose cause was undone.
func (w *World) RequestsAgree(ctx context.Context, calm bool) error {
	s, err := Read(ctx, w.cluster)
	if err != nil {
		return err
	}
	now := time.Now()
	present := endings{may: w.endings.may, must: sets.New[types.UID](), botUntil: w.endings.botUntil}
	present.note(s, now, now)
	for _, r := range s.Requests {
		v, want := s.verdictsOn(&r), []adminv1.RequestPhase{"Waiting"}
		hasCause := w.endings.may.Has(r.UID) || strings.Contains(r.Status.Message, "a bot") && w.endings.approvedByBot(s, &r)
		switch {
		case v.byController && !hasCause && (calm || r.Labels[adminv1.LabelVerified] != "" || !strings.Contains(r.Status.Message, "admission policy")):
			return fmt.Errorf("%s was ended without cause: %+v", r.Name, r.Status)
		case v.over(now):
			want = []adminv1.RequestPhase{"Denied", "Ended", "Expired"}
		case present.must.Has(r.UID), calm && w.endings.must.Has(r.UID):
			return fmt.Errorf("the end of %s is not written down: %+v", r.Name, r.Status)
		case v.approved:
			want = []adminv1.RequestPhase{"Active"}
		}
		if !slices.Contains(want, r.Status.Phase) {
			return fmt.Errorf("%s is %+v, but the oracle says %s", r.Name, r.Status, want)
		}
		w.Phases.Insert(r.Status.Phase)
	}
	return nil
}
