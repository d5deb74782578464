package requests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	asking "github.com/kuberoster/roster/pkg/identity/request"
)

func TestOnCall(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "night", 1)
	alice, bob := m.alice, m.bob
	contains(t, alice.run("requests"), "You may ask for:", "night", "2h", "1 from night-sre", "ClusterRole view in night")
	generation := m.Run(t, "get", "ruser", "-n", dir, alice.name, "-o", "jsonpath={.metadata.generation}")

	waiting := alice.command("request", "night", "--for", "1h", "--reason", "INC-204 \x1b[2J", "--wait", "-o", "name")
	stdout, err := waiting.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, waiting.Start())
	id, err := bufio.NewReader(stdout).ReadString('\n')
	harness.Must(t, err)
	id = strings.TrimSpace(id)
	alice.keepsAccess(false)

	contains(t, bob.run("requests"), "Waiting for you:", id, `INC-204 \x1b[2J`)
	shown := bob.run("approve " + id)
	contains(t, shown, alice.name, `INC-204 \x1b[2J`, "1h", "ClusterRole view in night", "approved by "+bob.name)
	if strings.Contains(shown, "WARNING") {
		t.Errorf("view in one namespace gets a warning:\n%s", shown)
	}
	harness.Must(t, waiting.Wait())
	harness.Must(t, alice.access(true)())

	cause := "request " + id + " approved by " + bob.name
	contains(t, m.admin.run("access "+alice.name), cause, "INC-204")
	contains(t, m.admin.run("who-can list pods -n night"), cause)
	for _, format := range []string{"table", "json", "yaml", "csv", "html"} {
		contains(t, m.admin.run("report -o "+format), cause, "INC-204", "Group night-sre may approve night")
	}
	contains(t, m.admin.run("who-can approve groups.admin.kuberoster.io/night -n "+dir), "Group night-sre may approve night")
	contains(t, m.Run(t, "get", "rrequest", "-n", dir, id, "-o", "wide"), "Active", bob.name)
	harness.WaitLog(t, m.Controller, "Subject bound", alice.name, cause, "INC-204")
	harness.Eventually(t, func() error {
		if members := m.Run(t, "get", "rgroup", "-n", dir, "night", "-o", "jsonpath={.status.members}"); members != "1" {
			return fmt.Errorf("the Group has %s members", members)
		}
		return nil
	})

	contains(t, alice.run("end "+id+" --reason fixed"), "ended by "+alice.name+": fixed")
	harness.Must(t, alice.access(false)())
	alice.run("end " + id)
	m.cat.refused("approve "+id, "an end is final")
	var listed struct{ Mine []struct{ ID, Phase string } }
	harness.Must(t, json.Unmarshal([]byte(alice.run("requests -o json")), &listed))
	if fmt.Sprint(listed.Mine) != "[{"+id+" Ended}]" {
		t.Errorf("her requests are %v", listed.Mine)
	}
	if now := m.Run(t, "get", "ruser", "-n", dir, alice.name, "-o", "jsonpath={.metadata.generation}"); now != generation {
		t.Errorf("the User was edited: generation %s became %s", generation, now)
	}
}

func TestWhatCannotSucceedIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "no", 1)
	const ask = "request no --for 1h --reason x"
	m.alice.refused("request no --for 3h --reason x", "2h at most")
	m.alice.refused("request nothing --for 1h --reason x", "you may ask for no")
	m.alice.refused("request no --for 1h --reason "+strings.Repeat("é", 257), "257 characters; the limit is 256")
	m.alice.refused(ask+" --user "+m.cat.name, "only an approver")
	m.alice.refused("approve nothing-100", "there is no request")
	m.bob.refused(ask, "you may not ask for no")
	m.bob.refused(ask+" --user nobody", "there is no active User nobody")
	m.cat.refused(ask+" --user "+m.bob.name, "in no Group that may ask")
	m.admin.refused(ask, "no User of the directory")

	id := m.cat.ask()
	m.cat.refused("approve "+id, "nobody approves their own")
	m.alice.refused("approve "+id, "not an approver")
	m.alice.refused("end "+id, "not an approver")
	outsider := m.hire("outsider", adminv1.UserSpec{})
	outsider.refused("requests "+id, "only those who may ask")
	contains(t, outsider.run("requests"), "nothing that you may ask for")
	contains(t, m.alice.run("requests "+id), m.cat.name, "Waiting")
	m.cat.refused(ask+" --wait --timeout 1s -o name", "is waiting")
}

func TestTwoApprovalsAndTheClock(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "two", 2)
	id := m.alice.ask("--for=8s")
	contains(t, m.bob.run("approve "+id), "1 of 2 approvals")
	m.bob.refused("approve "+id, "each person counts once")
	m.bob.create(m.bob.decisionOn(id, adminv1.Approve))
	// A decision counts whatever becomes of its author.
	m.DeleteUser(t, dir, m.bob.name)
	m.alice.keepsAccess(false)

	last := m.cat.create(m.cat.decisionOn(id, adminv1.Approve))
	m.alice.waitAccess(true)
	m.waitPhase(id, adminv1.RequestExpired)
	harness.Must(t, m.alice.access(false)())
	approved, err := time.Parse(time.RFC3339, m.Run(t, "get", "rdecision", "-n", dir, last, "-o", "jsonpath={.metadata.creationTimestamp}"))
	harness.Must(t, err)
	if status := m.request(id).Status; !status.EndsAt.Time.Equal(approved.Add(8*time.Second)) || time.Now().Before(status.EndsAt.Time) {
		t.Errorf("approved at %s, and the status is %+v", approved, status)
	}
}

// An approver may look at the prompt for minutes.
func TestADecisionTakesInThoseMadeMeanwhile(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "slow", 2)
	desk, err := asking.Connect(t.Context(), m.bob.kube, m.bob.client, dir, time.Now)
	harness.Must(t, err)
	approveAfter := func(command string) (*asking.Entry, error) {
		e, err := desk.Get(t.Context(), m.alice.ask())
		harness.Must(t, err)
		m.cat.run(command, e.Name)
		return desk.Decide(t.Context(), e, adminv1.Approve, "")
	}
	_, err = approveAfter("deny")
	contains(t, fmt.Sprint(err), "gave no access: denied by "+m.cat.name)
	e, err := approveAfter("approve")
	harness.Must(t, err)
	contains(t, e.Outcome(), "approved by "+m.cat.name+" and "+m.bob.name)
}

func TestATeamLeadAddsAColleague(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "lead", 1)
	id := m.bob.ask("--user", m.alice.name, "--wait")
	harness.Must(t, m.alice.access(true)())
	contains(t, m.alice.run("requests "+id), "Asked by:", "approved by "+m.bob.name)
	m.bob.keepsAccess(false)

	// Naming oneself is no way to approve oneself.
	m.waitPhase(m.cat.ask("--user", m.cat.name), adminv1.RequestWaiting)
	m.cat.keepsAccess(false)

	m.cat.run("end " + id)
	harness.Must(t, m.alice.access(false)())
}

func TestOnlyAdministratorsApproveWhereNobodyIsNamed(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "root", 1)
	m.patchGroup(`{"spec":{"grants":[{"name":"all","clusterRole":"cluster-admin","clusterWide":true}],"requests":{"approvers":null}}}`)
	m.bob.waitRight("approve", "root", false)
	id := m.alice.ask()
	m.cat.cannotCreate(m.cat.decisionOn(id, adminv1.Approve), "not an approver")
	contains(t, m.admin.run("approve "+id), "WARNING", "makes "+m.alice.name+" an administrator")
	m.alice.waitAccess(true)

	// Not even as an administrator does she approve her own next one.
	next := m.alice.ask()
	m.alice.cannotCreate(m.alice.decisionOn(next, adminv1.Approve), "nobody approves or denies their own")
	m.alice.create(with(m.alice.decisionOn(next, adminv1.Approve), func(d *adminv1.AccessDecision) { d.Spec.User = "other" }))

	// Nor anybody else's: access that was asked for gives no say.
	other, noSay := m.cat.ask(), "request "+id+" makes you an administrator, but gives you no say"
	m.alice.refused("approve "+other, noSay)
	m.alice.refused("request root --for 1h --reason x --user "+m.cat.name, noSay)
	m.alice.create(m.alice.decisionOn(other, adminv1.Approve))
	for _, byHand := range []string{other, m.alice.create(m.alice.requestFor(m.cat))} {
		m.waitPhase(byHand, adminv1.RequestEnded, "an administrator only by request")
	}
	m.cat.keepsAccess(false)

	// An administrator in her own right keeps her say.
	m.PatchUser(t, dir, m.alice.name, `{"spec":{"isAdmin":true}}`)
	m.WaitReady(t, dir, m.alice.name)
	m.alice.run("end " + m.alice.ask("--user", m.cat.name, "--wait"))
	m.PatchUser(t, dir, m.alice.name, `{"spec":{"isAdmin":false}}`)

	m.admin.run("end " + id)
	m.alice.waitAccess(false)
	m.alice.keepsAccess(false)
	m.waitPhase(next, adminv1.RequestWaiting)
}

func TestWhoHasASay(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "say", 1)
	// Being in say-dev, each may create decisions, to end requests of their own.
	bot, job := m.in("dev", "sre"), m.in("dev", "sre")
	bot.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "say-bot"}
	job.Identities = []adminv1.Identity{{Name: "ci", Provider: "actions", Claims: map[string]adminv1.ClaimValue{"repository_id": "74", "ref": "refs/heads/main"}}}
	m.Run(t, "patch", "rgroup", "-n", dir, "say-sre", "--type=merge", "-p", `{"spec":{"externalSubjects":[{"kind":"User","name":"oidc:ann"}]}}`)
	m.Run(t, "create", "clusterrole", "say-everything", "--verb=*", "--resource=groups.admin.kuberoster.io,accessdecisions.admin.kuberoster.io")
	wild := m.in("dev")
	wild.Grants = []adminv1.Grant{harness.Grant("say-everything", dir)}
	id := m.alice.ask()
	for name, spec := range map[string]adminv1.UserSpec{"bot": bot, "job": job, "wild": wild} {
		p := m.hire(name, spec)
		p.waitRight("request", "say", true)
		p.cannotCreate(p.decisionOn(id, adminv1.Approve), "not an approver")
	}
	external := with(m.bob.decisionOn(id, adminv1.Approve), func(d *adminv1.AccessDecision) { d.Spec.Author = "oidc:ann" })
	contains(t, fmt.Sprint(m.admin.kubectl(external, "create", "--validate=false", "-f", "-", "--as=oidc:ann")), "forbidden")
	impersonated := m.bob.decisionOn(id, adminv1.Approve)
	contains(t, fmt.Sprint(m.admin.kubectl(impersonated, "create", "--validate=false", "-f", "-", "--as="+m.bob.username)), "not an approver")

	// A membership that was asked for gives no say, nor does one of a Group that does not exist.
	m.CreateGroup(t, dir, "say-vault", adminv1.GroupSpec{Requests: &adminv1.RequestRules{
		From: []string{"say", "say-gone"}, Approvers: []string{"say", "say-gone", "say-sre"}, MaxDurationSeconds: 60,
	}})
	m.PatchUser(t, dir, m.alice.name, `{"spec":{"groups":[{"name":"say-dev"},{"name":"say-gone"}]}}`)
	m.bob.waitRight("approve", "say-vault", true)
	m.bob.run("approve " + id)
	m.alice.waitAccess(true)
	for _, verb := range []string{"request", "approve"} {
		harness.Consistently(t, time.Second/2, func() error { return m.alice.right(verb, "say-vault", false) })
	}
	resolved := func(reason string) {
		m.Run(t, "wait", "rgroup/say-vault", "-n", dir, "--timeout=90s", `--for=jsonpath={.status.conditions[0].reason}=`+reason)
	}
	resolved(adminv1.ReasonGroupMissing)
	m.CreateGroup(t, dir, "say-gone", adminv1.GroupSpec{})
	resolved(adminv1.ReasonResolved)
	m.alice.waitRight("approve", "say-vault", true)
	m.Run(t, "delete", "rgroup", "-n", dir, "say-gone")
	m.alice.waitRight("approve", "say-vault", false)
}
