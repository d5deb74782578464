package access_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// asked is Alice's request for an hour of prod, made ten minutes before now. Each decision is
// "author Verdict minute", counted from the request.
func asked(t *testing.T, approvals int32, decisions ...string) access.Request {
	t.Helper()
	created := now.Add(-10 * time.Minute)
	r := access.Request{AccessRequest: &adminv1.AccessRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "alice-100", UID: "r", CreationTimestamp: metav1.NewTime(created), Labels: map[string]string{}},
		Spec: adminv1.AccessRequestSpec{
			Author: access.Username("people", "alice"), User: "alice", ServiceAccountUID: "sa", Group: "prod", GroupUID: "g", DurationSeconds: 3600, Reason: "INC-1",
			Rules: adminv1.RequestRules{From: []string{"dev", "ops"}, Approvers: []string{"sre"}, Approvals: &approvals, MaxDurationSeconds: 7200},
		},
	}}
	for i, text := range decisions {
		var author string
		var verdict adminv1.Verdict
		var minute int
		if _, err := fmt.Sscan(text, &author, &verdict, &minute); err != nil {
			t.Fatal(err)
		}
		r.Decisions = append(r.Decisions, &adminv1.AccessDecision{
			ObjectMeta: metav1.ObjectMeta{Namespace: "people", ResourceVersion: strconv.Itoa(9 + i), CreationTimestamp: metav1.NewTime(created.Add(time.Duration(minute) * time.Minute))},
			Spec:       adminv1.AccessDecisionSpec{Author: access.Username("people", author), Verdict: verdict, RequestUID: "r", Group: "prod", User: "alice"},
		})
	}
	return r
}

func verifiedAt(minute int) func(access.Request) {
	return func(r access.Request) {
		r.Labels[adminv1.LabelVerified] = r.Stamp(r.CreationTimestamp.Add(time.Duration(minute) * time.Minute))
	}
}

func TestRequestState(t *testing.T) {
	const day = 24 * 60
	forBob := func(r access.Request) { r.Spec.Author = access.Username("people", "bob") }
	for name, c := range map[string]struct {
		approvals int32
		decisions []string
		edit      func(access.Request)
		later     int
		// want is the phase, the minute of its end, and the approvers.
		want string
	}{
		"new":                   {approvals: 1, want: "Waiting 1440 []"},
		"lapsed":                {approvals: 1, later: day - 10, want: "Lapsed 1440 []"},
		"approved too late":     {approvals: 1, decisions: []string{"bob Approve 1440"}, later: day, want: "Lapsed 1440 []"},
		"approved just in time": {approvals: 1, decisions: []string{"bob Approve 1439"}, later: day, want: "Approved 1499 [bob]"},
		"approved":              {approvals: 1, decisions: []string{"bob Approve 2"}, want: "Approved 62 [bob]"},
		"verified":              {approvals: 1, decisions: []string{"bob Approve 2"}, edit: verifiedAt(2), want: "Active 62 [bob]"},
		"expired":               {approvals: 1, decisions: []string{"bob Approve 2"}, edit: verifiedAt(2), later: 52, want: "Expired 62 [bob]"},
		"one more approval":     {approvals: 1, decisions: []string{"bob Approve 2", "cat Approve 9"}, edit: verifiedAt(2), want: "Active 62 [bob]"},
		"by the holder":         {approvals: 1, decisions: []string{"alice Approve 2"}, want: "Waiting 1440 []"},
		"twice by one":          {approvals: 2, decisions: []string{"bob Approve 2", "bob Approve 3"}, want: "Waiting 1440 [bob]"},
		"by two":                {approvals: 2, decisions: []string{"cat Approve 5", "bob Approve 2"}, want: "Approved 65 [bob cat]"},
		"within one second":     {approvals: 1, decisions: []string{"cat Approve 2", "bob Approve 2"}, want: "Approved 62 [cat]"},
		"break-glass":           {want: "Approved 60 []"},
		"for someone else":      {approvals: 1, edit: forBob, want: "Approved 60 [bob]"},
		"and approved as well":  {approvals: 2, edit: forBob, decisions: []string{"bob Approve 2"}, want: "Waiting 1440 [bob]"},
		"denied":                {approvals: 1, decisions: []string{"cat Deny 1", "bob Approve 2"}, want: "Denied 1 []"},
		"denied while active":   {approvals: 1, decisions: []string{"bob Approve 2", "cat Deny 3"}, edit: verifiedAt(2), want: "Denied 3 [bob]"},
		"ended":                 {approvals: 1, decisions: []string{"bob Approve 2", "alice End 3", "cat Approve 4"}, edit: verifiedAt(2), want: "Ended 3 [bob]"},
		"ended after its time":  {approvals: 1, decisions: []string{"bob Approve 2", "alice End 70"}, edit: verifiedAt(2), want: "Expired 62 [bob]"},
		"another Group":         {approvals: 1, decisions: []string{"bob Approve 2"}, edit: func(r access.Request) { r.Decisions[0].Spec.Group = "toy" }, want: "Waiting 1440 []"},
		"another holder":        {approvals: 1, decisions: []string{"eve End 2"}, edit: func(r access.Request) { r.Decisions[0].Spec.User = "eve" }, want: "Waiting 1440 []"},
		"an earlier request":    {approvals: 1, decisions: []string{"bob Approve 2"}, edit: func(r access.Request) { r.UID = "later" }, want: "Waiting 1440 []"},
		"another namespace":     {approvals: 1, decisions: []string{"bob Approve 2"}, edit: func(r access.Request) { r.Decisions[0].Namespace = "dev" }, want: "Waiting 1440 []"},
		"status decides nothing": {
			approvals: 1, edit: func(r access.Request) { r.Status.Phase = adminv1.RequestActive }, want: "Waiting 1440 []",
		},
		"another request's stamp": {edit: func(r access.Request) { r.Labels[adminv1.LabelVerified] = "other.1999999999" }, want: "Approved 60 []"},
		"a stamp is no approval":  {approvals: 1, edit: verifiedAt(2), want: "Ended 1440 []"},
		"denial deleted": {
			approvals: 1, decisions: []string{"bob Approve 2"}, edit: func(r access.Request) { r.Labels[adminv1.LabelEnded] = "sa" }, want: "Ended 62 [bob]",
		},
		"first approval deleted":       {approvals: 1, decisions: []string{"cat Approve 9"}, edit: verifiedAt(2), want: "Ended 69 [cat]"},
		"an earlier approval was slow": {approvals: 1, decisions: []string{"bob Approve 2", "cat Approve 1"}, edit: verifiedAt(2), want: "Active 61 [cat]"},
		"being deleted":                {edit: func(r access.Request) { r.DeletionTimestamp = &r.CreationTimestamp }, want: "Ended 60 []"},
	} {
		r := asked(t, c.approvals, c.decisions...)
		if c.edit != nil {
			c.edit(r)
		}
		s := r.State(now.Add(time.Duration(c.later) * time.Minute))
		if have := fmt.Sprint(s.Phase, " ", s.End.Sub(r.CreationTimestamp.Time).Minutes(), " ", s.Approvers); have != c.want {
			t.Errorf("%s: %s, want %s", name, have, c.want)
		}
	}
}

func TestStoredRequestIsStillActive(t *testing.T) {
	read := func(kind string) string {
		text, err := os.ReadFile("../apis/admin/v1/testdata/" + kind + "-v1.yaml")
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	r := access.Join([]adminv1.AccessRequest{parse[adminv1.AccessRequest](t, read("accessrequest"))},
		[]adminv1.AccessDecision{parse[adminv1.AccessDecision](t, read("accessdecision"))})[0]
	if s := r.State(r.Status.StartedAt.Time); s.Phase != r.Status.Phase || !s.End.Equal(r.Status.EndsAt.Time) || !slices.Equal(s.Approvers, r.Status.Approvers) {
		t.Errorf("the state is %+v, and was stored as %+v", s, r.Status)
	}
}

// askers is a directory in which prod may be asked for. vault names prod as its approvers.
type askers struct {
	groups  []adminv1.Group
	user    *adminv1.User
	account types.UID
	request access.Request
}

func newAskers(t *testing.T) *askers {
	w := &askers{account: "sa", request: asked(t, 1, "bob Approve 2"), groups: parse[[]adminv1.Group](t, `[
  {metadata: {namespace: people, name: prod, uid: g}, spec: {grants: [{name: fix, clusterRole: view, namespaces: [prod]}],
    requests: {from: [ops, dev], approvers: [sre], maxDurationSeconds: 7200}}},
  {metadata: {namespace: people, name: vault}, spec: {requests: {from: [prod], approvers: [prod, gone], maxDurationSeconds: 60}}},
  {metadata: {namespace: people, name: sre}}, {metadata: {namespace: people, name: ops}}, {metadata: {namespace: people, name: dev}}]`)}
	w.user = new(parse[adminv1.User](t, `{metadata: {namespace: people, name: alice}, spec: {groups: [{name: dev}]}}`))
	verifiedAt(2)(w.request)
	return w
}

func (w *askers) policy(t *testing.T) access.Policy {
	var roles []rbacv1.Role
	for _, name := range []string{"request:prod", "approve:prod", "request:vault", "approve:vault"} {
		roles = append(roles, rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "roster:" + name}})
	}
	return access.Policy{
		Directory: "people",
		Cluster: access.NewSnapshot(w.groups, parse[[]corev1.Namespace](t, `[{metadata: {name: prod}}, {metadata: {name: people}}]`), roles,
			parse[[]rbacv1.ClusterRole](t, `[{metadata: {name: view}}]`)),
		Requests: access.NewRequestSnapshot(w.groups, []access.Request{w.request}, func(*adminv1.User) types.UID { return w.account }),
	}
}

func TestWhatRequestsGive(t *testing.T) {
	const (
		prod    = "Group prod, grant fix, request alice-100 approved by bob"
		ask     = "Group dev may request prod"
		changed = "the Group's rules for requests changed"
	)
	spec := func(text string) func(*askers) {
		return func(w *askers) { w.user.Spec = parse[adminv1.UserSpec](t, text) }
	}
	unverified := func(w *askers) { delete(w.request.Labels, adminv1.LabelVerified) }
	stricter := func(w *askers) { w.groups[0].Spec.Requests.Approvals = new(int32(3)) }
	for name, c := range map[string]struct {
		edit            func(*askers)
		holds, obstacle string
		// minutes is when the requested access ends, if not at 52.
		minutes float64
	}{
		"active, with no say over vault": {edit: func(*askers) {}, holds: ask + "; " + prod},
		"not verified":                   {edit: unverified, holds: ask},
		"rules change while active":      {edit: stricter, holds: ask + "; " + prod},
		"rules change before":            {edit: func(w *askers) { unverified(w); stricter(w) }, holds: ask, obstacle: changed},
		"forged rules":                   {edit: func(w *askers) { unverified(w); w.request.Spec.Rules.Approvals = new(int32(0)) }, holds: ask, obstacle: changed},
		"too long":                       {edit: func(w *askers) { w.request.Spec.DurationSeconds = 7201 }, holds: ask, obstacle: "the Group allows 7200 seconds at most"},
		"requests goes":                  {edit: func(w *askers) { w.groups[0].Spec.Requests = nil }, obstacle: "the Group no longer takes requests"},
		"a new Group of that name":       {edit: func(w *askers) { w.groups[0].UID = "new" }, holds: ask, obstacle: "the Group was deleted"},
		"a new ServiceAccount":           {edit: func(w *askers) { w.account = "new" }, holds: ask, obstacle: "the User's ServiceAccount was replaced"},
		"suspended":                      {edit: spec(`{isActive: false, groups: [{name: dev}]}`), obstacle: "the User is suspended or has expired"},
		"left from":                      {edit: spec(`{}`), obstacle: "the User is in no Group that may ask"},
		"from does not exist":            {edit: func(w *askers) { w.groups = w.groups[:4] }, obstacle: "the User is in no Group that may ask"},
		"leaves from sooner": {
			edit:  spec(`{groups: [{name: dev, expiresAt: "2030-01-10T00:20:00Z"}, {name: ops, expiresAt: "2030-01-10T00:10:00Z"}]}`),
			holds: ask + "; Group ops may request prod; " + prod, minutes: 20,
		},
		"stays in one of from": {
			edit: spec(`{groups: [{name: ops, expiresAt: "2030-01-10T00:10:00Z"}, {name: dev}]}`), holds: ask + "; Group ops may request prod; " + prod,
		},
		"an approver": {edit: spec(`{groups: [{name: dev}, {name: sre}]}`), holds: ask + "; " + prod + "; Group sre may approve prod"},
		"a bot":       {edit: spec(`{groups: [{name: dev}, {name: sre}], kubeconfigSecret: {name: s}}`), holds: ask + "; " + prod},
		"a workload": {
			edit: spec(`{groups: [{name: dev}, {name: sre}], identities: [{name: i, provider: p, claims: {repository_id: "74", ref: main}}]}`), holds: ask + "; " + prod,
		},
		"a tenant of the same name": {edit: func(w *askers) { w.user.Namespace, w.user.Spec.Groups = "prod", nil }, obstacle: "the User is in no Group that may ask"},
	} {
		w := newAskers(t)
		c.edit(w)
		p := w.policy(t)
		var holds []string
		for _, e := range p.ResolveUser(w.user, now).Entitlements {
			holds = append(holds, e.Claim.Source())
			if minutes := e.Claim.Until.Sub(now).Minutes(); e.Claim.Request != nil && (e.Claim.Reason() != "INC-1" || minutes != cmp.Or(c.minutes, 52)) {
				t.Errorf("%s: the access ends in %v minutes, and its reason is %q", name, minutes, e.Claim.Reason())
			}
		}
		if slices.Sort(holds); strings.Join(holds, "; ") != c.holds {
			t.Errorf("%s: holds %q, want %q", name, holds, c.holds)
		}
		if obstacle, _ := p.Obstacle(w.request, w.user, w.account, now); obstacle != c.obstacle {
			t.Errorf("%s: the obstacle is %q, want %q", name, obstacle, c.obstacle)
		}
	}
}

func TestMayAskFor(t *testing.T) {
	w := newAskers(t)
	w.user.Spec.Groups = append(w.user.Spec.Groups, adminv1.Membership{Name: "ops"}, adminv1.Membership{Name: "sre"})
	if groups := w.policy(t).MayAskFor(w.user, now); len(groups) != 1 || groups[0].Name != "prod" {
		t.Errorf("may ask for %v, want only prod", groups)
	}
}

func TestRequestRulesThatGiveNoSay(t *testing.T) {
	w := newAskers(t)
	tenants := w.groups[1].DeepCopy()
	tenants.Namespace = "prod"
	for group, want := range map[*adminv1.Group][]access.Problem{
		&w.groups[0]: nil,
		&w.groups[1]: {{Reason: adminv1.ReasonGroupMissing, Message: "requests: Group gone does not exist"}},
		tenants:      {{Reason: adminv1.ReasonGrantRefused, Message: "requests are refused outside the directory namespace people"}},
	} {
		if have := w.policy(t).ResolveGroup(group, now).Problems; !slices.Equal(have, want) {
			t.Errorf("%s/%s: %v, want %v", group.Namespace, group.Name, have, want)
		}
	}
}
