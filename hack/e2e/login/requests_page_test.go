//go:build tools

package login

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestRequestsInABrowser(t *testing.T) {
	r := startReplica(t)
	payments := cluster.Namespace(t, "payments", nil)
	cluster.CreateGroup(t, directory, "developers", adminv1.GroupSpec{})
	cluster.CreateGroup(t, directory, "sre", adminv1.GroupSpec{})
	rules := func(approvals int32) *adminv1.RequestRules {
		return &adminv1.RequestRules{From: []string{"developers"}, Approvers: []string{"sre"}, Approvals: &approvals, MaxDurationSeconds: 4 * 3600}
	}
	cluster.CreateGroup(t, directory, "payments-admin", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("admin", payments)}, Requests: rules(1)})
	cluster.CreateGroup(t, directory, "root", adminv1.GroupSpec{Grants: []adminv1.Grant{{Name: "all", ClusterRole: "cluster-admin", ClusterWide: true}}, Requests: rules(1)})
	cluster.CreateGroup(t, directory, "emergency", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", payments)}, Requests: rules(0)})

	enrol := func(name, group string) (*person, *tab) {
		p, b := newPersonWith(t, name, adminv1.UserSpec{Groups: []adminv1.Membership{{Name: group}}}), openTab(t, t.TempDir())
		b.do(chromedp.Navigate(r.link(p.invite())))
		p.seed = strings.ReplaceAll(evaluate[string](b, `document.querySelector("#key").textContent`), " ", "")
		b.do(chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach(d => d.open = true)`))
		b.submit("#accept", "new", password, "again", password, "code", p.code())
		return p, b
	}
	follow := func(b *tab, selector string) {
		t.Helper()
		_, err := chromedp.RunResponse(b.ctx, chromedp.Click(selector))
		must(t, err)
	}
	address := func(b *tab) string { return evaluate[string](b, "location.href") }
	_, ana := enrol("ana", "developers")
	approver, raj := enrol("raj", "sre")
	token := cluster.Mint(t, directory, "ana")
	ask := func(group string, fields ...string) {
		t.Helper()
		follow(ana, `nav a[href="/requests"]`)
		ana.do(chromedp.Click("#ask-" + group + " summary"))
		ana.submit("#ask-"+group+" form", fields...)
	}

	// A refusal keeps what was typed.
	const reason = "INC-204 <b>checkout</b> 结账很慢 https://example.com/a/very/long/path/that/must/wrap/on/a/phone"
	ask("payments-admin", "for", "9h", "reason", reason)
	ana.shows("You may ask for payments-admin for 4h at most")
	ana.photograph("requests-ask")
	ana.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#ask-payments-admin [name=for]").value = "90m"`))
	_, err := chromedp.RunResponse(ana.ctx, chromedp.Evaluate[chromedp.Void](`for (const _ of [1, 2]) document.querySelector("#ask-payments-admin button").click()`))
	must(t, err)
	link := address(ana)
	ana.do(chromedp.Reload())
	ana.shows("Waiting", reason, "1h30m", "0 of 1 approvals")
	stored, err := cluster.Roster.AdminV1().AccessRequests(directory).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	if len(stored.Items) != 1 || stored.Items[0].Spec.Author != "system:serviceaccount:"+directory+":ana" || stored.Items[0].Name != path.Base(link) {
		t.Fatalf("a double click and a reload stored %+v", stored.Items)
	}

	// The page offers her no approval, and takes none.
	if evaluate[bool](ana, `!!document.querySelector("#approve")`) {
		t.Error("she is offered to approve her own request")
	}
	ana.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#stop [name=form]").value = "Approve"`))
	ana.submit("#stop")
	ana.shows("nobody approves their own request")
	must(t, cluster.Gets(t.Context(), token, harness.Secrets(payments), http.StatusForbidden)())

	// The link from the chat leads there by way of signing in.
	follow(raj, `nav a[href="/requests"]`)
	raj.shows("Waiting for you", "ana · payments-admin · 1h30m")
	raj.photograph("requests-list")
	raj.submit("#logout")
	raj.do(chromedp.Navigate(link), chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach(d => d.open = true)`))
	raj.submit("#signin", "user", "raj", "password", password, "code", approver.unusedCode())
	raj.shows("payments-admin for ana", reason, "ClusterRole admin in payments")
	raj.submit("#approve")
	raj.shows("Active", "approved by raj")
	must(t, cluster.Gets(t.Context(), token, harness.Secrets(payments), http.StatusOK)())
	raj.photograph("request-active")
	follow(ana, "a.brand")
	ana.shows("request " + path.Base(link) + " approved by raj")

	ana.do(chromedp.Navigate(link))
	ana.submit("#stop", "reason", "fixed")
	ana.shows("Ended", "ended by ana: fixed")
	must(t, cluster.Gets(t.Context(), token, harness.Secrets(payments), http.StatusForbidden)())
	// Raj's page is out of date by now.
	raj.submit("#stop")
	raj.shows("an end is final")

	ask("root", "reason", "just in case")
	raj.do(chromedp.Navigate(address(ana)))
	raj.shows("This makes ana an administrator")
	raj.photograph("request-waiting")
	raj.submit("#stop", "reason", "no")
	raj.shows("Denied", "denied by raj: no")
	_, err = chromedp.RunResponse(raj.ctx, chromedp.Evaluate[chromedp.Void]("history.back()"))
	must(t, err)
	raj.shows("denied by raj: no")
	must(t, cluster.Gets(t.Context(), token, harness.Nodes, http.StatusForbidden)())

	ask("emergency", "reason", "nobody is awake")
	ana.shows("Active", "break-glass")
	must(t, cluster.Gets(t.Context(), token, harness.Pods(payments), http.StatusOK)())
	follow(ana, `nav a[href="/requests"]`)
	ana.photograph("requests-mine")

	raj.do(chromedp.Navigate(strings.TrimSuffix(link, "/"+path.Base(link))), chromedp.Click("#give-payments-admin summary"))
	raj.submit("#give-payments-admin form", "user", "ana", "reason", "pairing")
	raj.shows("Active", "approved by raj")
	must(t, cluster.Gets(t.Context(), token, harness.Secrets(payments), http.StatusOK)())

	// Someone with no part in it sees no link, and no request.
	_, guest := enrol("guest", "nothing")
	if evaluate[bool](guest, `!!document.querySelector('a[href="/requests"]')`) {
		t.Error("a guest gets the link")
	}
	guest.do(chromedp.Navigate(link))
	guest.shows("Only those who may ask for or approve a Group can see requests")
}
