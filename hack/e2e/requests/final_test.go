package requests

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Each cause is undone as soon as the server allows.
func TestAnEndIsFinal(t *testing.T) {
	t.Parallel()
	patchAlice := func(m *team, spec string) { m.PatchUser(m, dir, m.alice.name, `{"spec":`+spec+`}`) }
	rejoin := func(m *team) { patchAlice(m, fmt.Sprintf(`{"groups":[{"name":"%s-dev"}]}`, m.name)) }
	for name, happen := range map[string]func(*team){
		"leaves": func(m *team) { patchAlice(m, `{"groups":null}`); rejoin(m) },
		"times-out": func(m *team) {
			end := time.Now().Add(3 * time.Second)
			patchAlice(m, fmt.Sprintf(`{"groups":[{"name":"%s-dev","expiresAt":%q}]}`, m.name, end.UTC().Format(time.RFC3339)))
			m.alice.waitAccess(false)
			rejoin(m)
		},
		"suspended": func(m *team) {
			patchAlice(m, `{"isActive":false}`)
			m.WaitCondition(m, dir, m.alice.name, adminv1.ConditionReady, adminv1.ReasonInactive)
			patchAlice(m, `{"isActive":true}`)
		},
		"revoked":  func(m *team) { contains(m, m.admin.run("revoke --all "+m.alice.name), m.alice.name+"-") },
		"namesake": func(m *team) { m.DeleteUser(m, dir, m.alice.name); m.CreateUser(m, dir, m.alice.name, m.in("dev")) },
		"closed": func(m *team) {
			m.patchGroup(`{"spec":{"requests":null}}`)
			m.patchGroup(fmt.Sprintf(`{"spec":{"requests":{"from":["%[1]s-dev"],"approvers":["%[1]s-sre"],"maxDurationSeconds":7200}}}`, m.name))
		},
		"disbanded": func(m *team) {
			harness.Must(m, m.Roster.AdminV1().Groups(dir).Delete(m.Context(), m.name+"-dev", metav1.DeleteOptions{}))
			m.CreateGroup(m, dir, m.name+"-dev", adminv1.GroupSpec{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTeam(t, shared, name, 1)
			active, waiting := m.alice.active(), m.alice.ask()
			happen(m)
			for _, id := range []string{active, waiting} {
				m.waitPhase(id, adminv1.RequestEnded, "ended by Roster")
				m.cat.waitRight("approve", name, true)
				m.cat.create(m.cat.decisionOn(id, adminv1.Approve))
			}
			var alice *person
			harness.Eventually(t, func() error {
				if _, err := m.Token(t.Context(), dir, m.alice.name); err != nil {
					return err
				}
				alice = m.signIn(dir, m.alice.name)
				return alice.right("request", name, true)
			})
			alice.keepsAccess(false)
			alice.active()
		})
	}
}

func TestNewRulesEndOnlyWaitingRequests(t *testing.T) {
	t.Parallel()
	m := newTeam(t, shared, "rules", 1)
	active, waiting := m.alice.active(), m.cat.ask()
	m.patchGroup(`{"spec":{"grants":[{"name":"renamed","clusterRole":"view","namespaces":["rules"]}]}}`)
	m.alice.keepsAccess(true)
	m.waitPhase(waiting, adminv1.RequestWaiting)

	m.patchGroup(`{"spec":{"requests":{"approvals":3}}}`)
	m.patchGroup(`{"spec":{"requests":{"approvals":1}}}`)
	m.waitPhase(waiting, adminv1.RequestEnded, "rules for requests changed")
	m.patchGroup(`{"spec":{"requests":{"approvals":2,"maxDurationSeconds":1}}}`)
	m.Run(t, "patch", "rrequest", "-n", dir, active, "--subresource=status", "--type=merge", "-p", `{"status":null}`)
	m.alice.keepsAccess(true)
	m.waitPhase(active, adminv1.RequestActive)
}

func TestDowntime(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	controller := c.RunController(t)
	m, other := newTeam(t, c, "down", 1), newTeam(t, c, "fewer", 2)
	down := func(meanwhile func()) {
		controller.Kill()
		meanwhile()
		controller = c.RunController(t)
	}

	ending, later, half := m.alice.active(), m.cat.ask(), other.alice.ask()
	other.bob.run("approve " + half)
	down(func() {
		m.alice.refused("end --timeout 1s "+ending, "may not have gone yet")
		m.bob.create(m.bob.decisionOn(later, adminv1.Approve))
		other.patchGroup(`{"spec":{"requests":{"approvals":1}}}`)
	})
	m.alice.waitAccess(false)
	m.cat.waitAccess(true)
	other.waitPhase(half, adminv1.RequestEnded, "rules for requests changed")
	other.alice.keepsAccess(false)

	// With the policy away, Alice can write anything in Bob's name.
	forge := func() (ids []string) {
		forBob := func() request {
			return with(m.alice.requestFor(m.alice), func(r request) { r.Spec.Author = m.bob.username })
		}
		harness.Eventually(t, func() error { return m.alice.kubectl(forBob(), "create", "--dry-run=server", "-f", "-") })
		own := m.alice.create(m.alice.requestFor(m.alice))
		m.alice.create(with(m.alice.decisionOn(own, adminv1.Approve), func(d decision) { d.Spec.Author = m.bob.username }))
		return []string{own, m.alice.create(with(forBob(), func(r request) { r.Labels = m.request(later).Labels }))}
	}
	for name, absence := range map[string]func(func()){"controller up": func(meanwhile func()) { meanwhile() }, "controller down": down} {
		for _, switchOff := range [][]string{
			{"delete", "validatingadmissionpolicy", "roster"},
			{"patch", "validatingadmissionpolicybinding", "roster", "--type=merge", "-p", `{"spec":{"validationActions":["Audit"]}}`},
		} {
			t.Log(name, switchOff[0])
			ids := []string{m.alice.ask()}
			absence(func() {
				c.Run(t, switchOff...)
				ids = append(ids, forge()...)
				harness.Must(t, c.Install(t.Context()))
			})
			for _, id := range ids {
				m.waitPhase(id, adminv1.RequestEnded, "admission policy")
			}
			harness.Must(t, m.alice.access(false)())
			harness.Must(t, m.cat.access(true)())
		}
	}
	if bound := harness.CountLog(controller, "Subject bound", m.alice.name, "view"); bound > 0 {
		t.Errorf("Alice was bound %d times", bound)
	}
	m.alice.active()

	c.WaitSilent(t)
	before := c.Writes(t)
	down(func() {})
	time.Sleep(2 * time.Second)
	if writes := c.WaitSilent(t) - before; writes > 0 {
		t.Errorf("a restart cost %d writes", writes)
	}
}
