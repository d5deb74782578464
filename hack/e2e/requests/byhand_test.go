package requests

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

type (
	request  = *adminv1.AccessRequest
	decision = *adminv1.AccessDecision
)

func TestTheServerRefusesAForgery(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "forge", 1)
	alice, bob, cat := m.alice, m.bob, m.cat
	owner := []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "0"}}
	junk := func(fields string) []metav1.ManagedFieldsEntry {
		return []metav1.ManagedFieldsEntry{{
			Manager: "kubectl-create", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "admin.kuberoster.io/v1", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
		}}
	}
	for _, c := range []struct {
		refusal string
		edit    func(request)
	}{
		{"spec.author must be your own", func(r request) { r.Spec.Author = bob.username }},
		{"not that of your credential", func(r request) { r.Spec.ServiceAccountUID = cat.uid }},
		{"not an approver", func(r request) { r.Spec.User = cat.name }},
		{"you may not ask for forge-sre", func(r request) { r.Spec.Group = "forge-sre" }},
		{"no owner and no finalizer", func(r request) { r.OwnerReferences = owner }},
		{"no owner and no finalizer", func(r request) { r.Finalizers = []string{"example.com/keep"} }},
		{"only the controller sets", func(r request) { r.Labels = map[string]string{adminv1.LabelVerified: "x"} }},
		{"the name must be forge-alice-N", func(r request) { r.Name = cat.name + "-100" }},
		{"the name must be forge-alice-N", func(r request) { r.Name, r.GenerateName = "", alice.name+"-" }},
		{"metadata is too large", func(r request) { r.Annotations = map[string]string{"a": strings.Repeat("x", 5000)} }},
		{"metadata is too large", func(r request) { r.ManagedFields = junk(`{"f:spec":{"f:` + strings.Repeat("x", 5000) + `":{}}}`) }},
		{"metadata is too large", func(r request) {
			r.ManagedFields = junk(strings.Repeat(`{"f:spec":`, 50) + "{}" + strings.Repeat("}", 50))
		}},
		{"spec.reason", func(r request) { r.Spec.Reason = " " }},
	} {
		alice.cannotCreate(with(alice.requestFor(alice), c.edit), c.refusal)
	}
	m.admin.cannotCreate(with(m.admin.requestFor(alice), func(r request) { r.Namespace = "forge" }), "only in the directory")

	// The plugin is no more than a convenience.
	m.waitPhase(alice.ask(), adminv1.RequestWaiting)
	own := cat.requestFor(cat)
	harness.Must(t, cat.kubectl(own, "apply", "-f", "-"))
	id := own.Name
	cat.cannotCreate(cat.decisionOn(id, adminv1.Approve), "nobody approves or denies their own")
	cat.cannotCreate(with(cat.decisionOn(id, adminv1.Approve), func(d decision) { d.Spec.Author = bob.username }), "spec.author must be your own")
	alice.cannotCreate(alice.decisionOn(id, adminv1.Approve), "not an approver")
	alice.cannotCreate(alice.decisionOn(id, adminv1.End), "not an approver")
	bob.cannotCreate(with(bob.decisionOn(id, adminv1.Deny), func(d decision) { d.OwnerReferences = owner }), "no owner and no finalizer")
	bob.cannotCreate(with(bob.decisionOn(id, adminv1.Deny), func(d decision) { d.Finalizers = []string{"example.com/keep"} }), "no owner and no finalizer")
	m.admin.cannotCreate(with(m.admin.decisionOn(id, adminv1.Deny), func(d decision) { d.Namespace = "forge" }), "only in the directory")
	bob.cannotCreate(with(bob.decisionOn(id, adminv1.Deny), func(d decision) { d.Labels = nil }), "needs the label")
	cat.keepsAccess(false)
	bob.create(bob.decisionOn(id, adminv1.Approve))
	cat.waitAccess(true)
}

// The admission policy cannot read other objects, so it lets these in.
func TestWhatTheServerCannotJudgeCountsForNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "lie", 1)
	alice, cat := m.alice, m.cat
	m.CreateGroup(t, dir, "lie-toy", adminv1.GroupSpec{Requests: &adminv1.RequestRules{From: []string{"lie-dev"}, Approvers: []string{"lie-dev"}, MaxDurationSeconds: 60}})
	alice.waitRight("approve", "lie-toy", true)

	id := cat.ask()
	alice.create(with(alice.decisionOn(id, adminv1.Approve), func(d decision) { d.Spec.Group = "lie-toy" }))
	alice.create(with(alice.decisionOn(id, adminv1.End), func(d decision) { d.Spec.User = alice.name }))
	cat.create(with(cat.decisionOn(id, adminv1.Approve), func(d decision) { d.Spec.User = alice.name }))
	m.Run(t, "patch", "rrequest", "-n", dir, id, "--subresource=status", "--type=merge", "-p", `{"status":{"phase":"Active"}}`)
	m.waitPhase(id, adminv1.RequestWaiting)

	for why, edit := range map[string]func(request){
		"rules for requests changed":  func(r request) { r.Spec.Rules.Approvals = new(int32(0)) },
		"allows 7200 seconds at most": func(r request) { r.Spec.DurationSeconds = 7201 },
		"the Group was deleted":       func(r request) { r.Spec.GroupUID = "0" },
		// As an approver she may ask for Alice, but not with her own account.
		"ServiceAccount was replaced": func(r request) { r.Spec.User = alice.name },
	} {
		m.waitPhase(cat.create(with(cat.requestFor(cat), edit)), adminv1.RequestEnded, why)
	}
	cat.keepsAccess(false)
	alice.keepsAccess(false)
}

func TestRecordsAreWrittenOnce(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "once", 1)
	m.Run(t, "create", "clusterrole", "once-everything", "--verb=*", "--resource=accessrequests.admin.kuberoster.io,accessdecisions.admin.kuberoster.io")
	holding := func(role string) *person {
		return m.hire(role, adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant(role, dir)}})
	}
	desk, wild := holding("roster-help-desk"), holding("once-everything")
	id := m.alice.ask()
	denial := m.cat.create(m.cat.decisionOn(id, adminv1.Deny))
	m.bob.create(m.bob.decisionOn(id, adminv1.Approve))
	m.waitPhase(id, adminv1.RequestDenied, "denied by "+m.cat.name)

	fails := func(p *person, refusal string, args ...string) {
		t.Helper()
		contains(t, fmt.Sprint(p.kubectl(nil, append(args, "-n", dir)...)), refusal)
	}
	for p, refusal := range map[*person]string{m.alice: "cannot", m.cat: "cannot", desk: "cannot", wild: "written once"} {
		fails(p, refusal, "delete", "rdecision", denial)
		fails(p, refusal, "label", "rrequest", id, adminv1.LabelEnded+"-")
	}
	fails(m.admin, "cannot be changed", "patch", "rrequest", id, "--type=merge", "-p", `{"spec":{"durationSeconds":7200}}`)
	fails(m.admin, "cannot be changed", "patch", "rdecision", denial, "--type=merge", "-p", `{"spec":{"verdict":"Approve"}}`)
	fails(m.admin, "spec: Required", "patch", "rdecision", denial, "--type=merge", "-p", `{"spec":null}`)

	// An administrator can delete a denial, which still revives nothing.
	m.Run(t, "delete", "rdecision", "-n", dir, denial, "--cascade=foreground")
	m.alice.keepsAccess(false)

	// Nor does the approval pass to a copy of the request. It goes, but only after its request.
	old := m.request(id)
	decisions := func() string {
		return m.Run(t, "get", "rdecision", "-n", dir, "-l", adminv1.LabelRequest+"="+string(old.UID), "-o", "name")
	}
	contains(t, decisions(), m.bob.name)
	m.Run(t, "delete", "rrequest", "-n", dir, id)
	m.waitPhase(m.alice.create(with(m.alice.requestFor(m.alice), func(r request) { r.Name = id })), adminv1.RequestWaiting)
	m.alice.keepsAccess(false)
	harness.Eventually(t, func() error {
		if left := decisions(); left != "" {
			return fmt.Errorf("left over: %s", left)
		}
		return nil
	})
}

func TestOnlyBindMakesAGroupRequestable(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "edit", 1)
	editor := m.hire("editor", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("roster-editor", dir)}})
	patch := func(body string) error {
		return editor.kubectl(nil, "patch", "rgroup", "-n", dir, "edit", "--type=merge", "-p", body)
	}
	for rules, refusal := range map[string]string{
		`{"approvals":4}`:                 "less than or equal to 3",
		`{"maxDurationSeconds":31536001}`: "less than or equal to 31536000",
		`{"maxDurationSeconds":null}`:     "maxDurationSeconds: Required",
	} {
		contains(t, fmt.Sprint(m.admin.kubectl(nil, "patch", "rgroup", "-n", dir, "edit", "--type=merge", "-p", `{"spec":{"requests":`+rules+`}}`)), refusal)
	}
	id := m.alice.active()
	contains(t, fmt.Sprint(patch(`{"spec":{"requests":{"approvals":0}}}`)), `spec.requests needs the verb "bind"`)
	harness.Must(t, patch(`{"spec":{"requests":null}}`))
	m.waitPhase(id, adminv1.RequestEnded, "no longer takes requests")
	harness.Must(t, m.alice.access(false)())
	m.bob.waitRight("approve", "edit", false)
	m.Run(t, "wait", "-n", dir, "--for=delete", "--timeout=90s", "role/roster:request:edit", "role/roster:approve:edit")
	contains(t, fmt.Sprint(patch(`{"spec":{"requests":{"from":["edit-dev"],"maxDurationSeconds":60}}}`)), `spec.requests needs the verb "bind"`)

	// A tenant can mint its own Users' tokens, so a second person's yes would mean nothing there.
	m.CreateGroup(t, "edit", "own", adminv1.GroupSpec{Requests: &adminv1.RequestRules{From: []string{"own"}, MaxDurationSeconds: 60}})
	m.Run(t, "wait", "rgroup/own", "-n", "edit", "--timeout=90s", `--for=jsonpath={.status.conditions[0].reason}=`+adminv1.ReasonGrantRefused)
}

// Kubernetes' own controllers are no administrators.
func TestThePolicyLetsTheDirectoryBeDeleted(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	c.Run(t, "create", "clusterrole", "collector", "--verb=get,patch,delete", "--resource=accessdecisions.admin.kuberoster.io")
	c.Run(t, "create", "clusterrolebinding", "collector", "--clusterrole=collector", "--user=collector")
	// A finalizer keeps it from the real namespace controller. Only an absent policy lets one in.
	c.Run(t, "delete", "validatingadmissionpolicybinding", "roster")
	harness.Eventually(t, func() error {
		_, err := c.Roster.AdminV1().AccessDecisions(dir).Create(t.Context(), &adminv1.AccessDecision{
			ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/hold"}},
			Spec:       adminv1.AccessDecisionSpec{Author: "a", Verdict: adminv1.Deny, Request: "r", RequestUID: "0", Group: "g", User: "u"},
		}, metav1.CreateOptions{})
		return err
	})
	harness.Must(t, c.Install(t.Context()))
	collector := func(args ...string) error {
		_, err := c.Kubectl(t.Context(), "", append(args, "-n", dir, "--as=collector")...)
		return err
	}
	contains(t, fmt.Sprint(collector("delete", "rdecision", "held", "--wait=false")), "written once")
	c.Run(t, "delete", "namespace", dir, "--wait=false")
	harness.Eventually(t, func() error { return collector("delete", "rdecision", "held", "--wait=false") })
	harness.Must(t, collector("patch", "rdecision", "held", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`))
}
