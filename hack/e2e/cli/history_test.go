package cli

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/identity/signin"
	"github.com/kuberoster/roster/pkg/review/history"
)

// recorded waits until a line of the history has all of the phrases, and returns the whole answer.
func (p plugin) recorded(line string, phrases ...string) (answer string) {
	p.Helper()
	harness.Eventually(p, func() error {
		r := p.try(strings.Fields("history " + line)...)
		for row := range strings.Lines(r.stdout) {
			if answer = r.stdout; !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(row, phrase) }) {
				return nil
			}
		}
		return fmt.Errorf("no line has %q: %+v", phrases, r)
	})
	return answer
}

func TestWhoCouldChangeProdLastMonth(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	prod := p.Namespace(t, "past-prod", nil)
	me := strings.TrimSpace(p.Run(t, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"))
	for _, name := range []string{"past-leaver", "past-desk", "past-auditor"} {
		p.ok("create " + name)
	}
	p.ok("grant past-desk desk --cluster-role roster-help-desk --in " + directory)
	p.ok("grant past-auditor past --cluster-role roster-history-reader --in " + adminv1.SystemNamespace)
	desk, auditor := p.kubeconfig("past-desk"), p.kubeconfig("past-auditor")

	p.ok("grant past-leaver fix --cluster-role edit --for 1h --in "+prod, "--reason", "=INC-7\x1b[2J")
	p.recorded("past-leaver", "ClusterRole/edit", "still held, until", me)
	p.ok("grant past-leaver fix --cluster-role edit --for 2h --in "+prod, "--reason", "=INC-7\x1b[2J")
	p.recorded("past-leaver", "extended, by "+me)
	harness.WaitLog(t, p.Controller, "Access changed", "past-leaver", `change="extended"`)
	p.ok("suspend past-leaver --kubeconfig " + desk.path)
	p.DeleteUser(t, directory, "past-leaver")
	p.gitops("past-viewer", "grants: [{name: all, clusterRole: system:discovery, clusterWide: true}]")
	p.recorded("past-viewer", clusterWideWords, "gitops (unverified)")

	question := "--in " + prod + " --since 30d --kubeconfig " + auditor.path
	answer := p.recorded(question, "past-leaver", "deleted")
	t.Log("\n" + answer)
	hasLine(t, answer, "past-leaver", "ClusterRole/edit", "grant fix", "the User is inactive, by past-desk", `=INC-7\x1b[2J`)
	hasLine(t, answer, "past-viewer", clusterWideWords, "still held")
	contains(t, answer, "The record reaches back to", "You asked about an earlier time")
	if strings.Contains(answer, "\npast-desk") || strings.Contains(answer, "\npast-auditor") {
		t.Error("it lists those who held nothing there")
	}
	contains(t, p.ok("history past-leaver --until 1d").stdout, "no such access")

	rows, err := csv.NewReader(strings.NewReader(p.ok("history past-leaver -o csv").stdout)).ReadAll()
	harness.Must(t, err)
	if len(rows) != 6 || rows[2][slices.Index(rows[0], "reason")] != `'=INC-7\x1b[2J` || rows[2][slices.Index(rows[0], "toByVerified")] != "true" {
		t.Errorf("have %q", rows)
	}
	document := decode[struct {
		Reach  history.Reach
		Access []struct{ Who history.Who }
	}](t, p.ok("history past-leaver -o json").stdout)
	if len(document.Access) != 2 || document.Access[0].Who.UID == "" || document.Reach.Since.IsZero() {
		t.Errorf("have %+v", document)
	}

	p.refused("history --kubeconfig "+desk.path, "roster-history-reader")
	if _, err := p.Kubectl(t.Context(), "", "--kubeconfig", auditor.path, "get", "secrets", "-n", adminv1.SystemNamespace); err == nil {
		t.Error("the reader may list Secrets")
	}
	for _, line := range []string{"--since 3M", "--since 1d --until 2d", "--since 2999-01-01", "--in=", "a b"} {
		if r := p.try(strings.Fields("history " + line)...); r.code != 2 {
			t.Errorf("%s: %+v", line, r)
		}
	}
}

const clusterWideWords = "(cluster-wide)"

func TestAKubeconfigForAYearIsNeverIdle(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create static")
	p.kubeconfig("static --ttl 365d")
	waitFor := func(longLived int) (later signin.Summary) {
		harness.Eventually(t, func() error {
			user := p.user("static")
			if later = signin.Of(user, time.Now().Add(30*24*time.Hour)); user.Status.SignIn == nil || len(later.LongLived) != longLived {
				return fmt.Errorf("have %+v", user.Status.SignIn)
			}
			return nil
		})
		return later
	}
	if s := waitFor(1); s.Use(time.Hour) != signin.Unknown || s.LastSeen() != "unknown" {
		t.Errorf("with the kubeconfig: %+v", s)
	}
	p.ok("revoke static --all")
	if s := waitFor(0); s.Use(31*24*time.Hour) != signin.Unknown || s.Use(29*24*time.Hour) != signin.Idle {
		t.Errorf("a month after its end: %+v", s)
	}
}

// testRestoredHistory follows testBackup.
func testRestoredHistory(t *testing.T, fresh plugin) {
	answer := fresh.recorded("kept", "ClusterRole/", "still held")
	hasLine(t, answer, "kept", "between", history.CauseRestored)

	fresh.Run(t, "delete", "configmaps", "-n", adminv1.SystemNamespace, "-l", history.Selector)
	if answer = fresh.recorded("kept", "between", "still held"); strings.Contains(answer, history.CauseRestored) {
		t.Errorf("the deleted record is still there:\n%s", answer)
	}
}

var historyPeople = flag.Int("history-people", 1000, "how many people BenchmarkHistory has")

// BenchmarkHistory asks about a year in which each person has four roles that change every quarter, and is
// given a requested one every week.
func BenchmarkHistory(b *testing.B) {
	p := plugin{b, harness.New(b, controlplane.Options{})}
	spans, size := p.storeAYear(*historyPeople)
	for _, line := range []string{"--in team-7 --since 30d", "person-7", "-o csv"} {
		b.Run(line, func(b *testing.B) {
			p := plugin{b, p.Cluster}
			contains(b, p.ok("history "+line).stdout, "person-7")
			var cpu time.Duration
			for b.Loop() {
				cpu += p.ok("history " + line).cpu
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(size)/(1<<20), "MiB-stored")
			b.ReportMetric(float64(spans), "spans")
		})
	}
}

func (p plugin) storeAYear(people int) (spans, size int) {
	const week = 7 * 24 * time.Hour
	random, start := rand.New(rand.NewPCG(1, 2)), time.Now().UTC().Add(-52*week).Truncate(time.Millisecond)
	within := func(d time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(d))).Truncate(time.Millisecond)
	}
	var lines []*history.Span
	add := func(span history.Span, from time.Time, length time.Duration) {
		span.ID, span.Began = from.UnixMicro()+int64(spans%1000), history.Change{At: from, By: author.Author{Name: fmt.Sprint("person-", random.IntN(20)), Verified: true}}
		ended := span
		ended.Ended = &history.Change{At: from.Add(length), Cause: "no grant gives it now"}
		spans, lines = spans+1, append(lines, &span, &ended)
	}
	for i := range people {
		who := history.Who{Kind: "ServiceAccount", Namespace: directory, Name: fmt.Sprint("person-", i), UID: uuid.NewUUID()}
		team := func(n int) string { return fmt.Sprint("team-", (i+n)%60) }
		for n := range 16 {
			terms := history.Terms{Why: "Group " + team(n%4) + ", grant work", Group: team(n % 4), Grant: "work"}
			add(history.Span{Who: who, RoleKind: "ClusterRole", Role: "edit", Namespaces: []string{team(n % 4), team(n%4) + "-dev", team(n%4) + "-test"}, Terms: terms},
				start.Add(time.Duration(n/4)*13*week+within(week)), 12*week)
		}
		for n := range 52 {
			from, approver := start.Add(time.Duration(n)*week+within(week-time.Hour)), fmt.Sprint("person-", random.IntN(20))
			request := &history.Request{ID: fmt.Sprint(who.Name, "-", random.IntN(1000)), UID: uuid.NewUUID(), Approvers: []string{approver}}
			add(history.Span{Who: who, RoleKind: "ClusterRole", Role: "admin", Namespaces: []string{"prod"}, Terms: history.Terms{
				Why: "Group prod-admin, grant fix, request " + request.ID + " approved by " + approver, Group: "prod-admin", Grant: "fix", Request: request,
				Reason: fmt.Sprint("INC-", random.IntN(100000), ": the checkout service is failing"), Until: from.Add(time.Hour).Truncate(time.Second),
			}}, from, time.Hour)
		}
	}
	written := func(line *history.Span) time.Time {
		if line.Ended != nil {
			return line.Ended.At
		}
		return line.Began.At
	}
	slices.SortFunc(lines, func(a, b *history.Span) int { return written(a).Compare(written(b)) })

	system, err := p.Kube.CoreV1().Namespaces().Get(p.Context(), adminv1.SystemNamespace, metav1.GetOptions{})
	harness.Must(p, err)
	page := history.Page{Name: history.PageName{Source: history.SourceOf(system.UID), Stream: history.Main}, Header: history.Header{Began: start, From: start}}
	for i, line := range lines {
		page.Lines, err = history.AppendLine(page.Lines, line)
		if harness.Must(p, err); len(page.Lines) < history.PageSize && i < len(lines)-1 {
			continue
		}
		configMap := &corev1.ConfigMap{}
		page.Written = written(line)
		harness.Must(p, page.Pack(configMap))
		_, err = p.Kube.CoreV1().ConfigMaps(adminv1.SystemNamespace).Create(p.Context(), configMap, metav1.CreateOptions{})
		harness.Must(p, err)
		size, page.Name.Number, page.From, page.Lines = size+history.Size(configMap), page.Name.Number+1, page.Written, nil
	}
	return spans, size
}

func TestNobodySignsForAnother(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create signer")
	p.ok("create signed")
	p.ok("grant signer desk --cluster-role roster-help-desk --in " + directory)
	signer, uid := p.kubeconfig("signer"), p.user("signed").UID
	const username = "system:serviceaccount:roster-users:signer"
	for _, tc := range []struct {
		value, spec string
		allowed     bool
	}{
		{fmt.Sprintf("2/%s/root", uid), `{"tel":"1"}`, false},
		{fmt.Sprintf("3/%s/%s", uid, username), `{"tel":"1"}`, false},
		{fmt.Sprintf("1/%s/%s", uid, username), `{}`, false},
		{fmt.Sprintf("2/%s/%s", uid, username), `{"tel":"1"}`, true},
		{fmt.Sprintf("2/%s/%s", uid, username), `{"tel":"2"}`, true}, // Left as it was, it names an earlier change.
	} {
		patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}},"spec":%s}`, author.Annotation, tc.value, tc.spec)
		_, err := p.Kubectl(t.Context(), "", "--kubeconfig", signer.path, "patch", "ruser", "signed", "-n", directory, "--type=merge", "-p", patch)
		if (err == nil) != tc.allowed || err != nil && !strings.Contains(err.Error(), "must name you") {
			t.Errorf("%s: %v", patch, err)
		}
	}
	forged := fmt.Sprintf("{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: forged, namespace: %s, annotations: {%s: 1//root}}}", directory, author.Annotation)
	if _, err := p.Kubectl(t.Context(), forged, "--kubeconfig", signer.path, "create", "-f", "-"); err == nil || !strings.Contains(err.Error(), "must name you") {
		t.Errorf("creating in another's name: %v", err)
	}
	p.ok("create by-signer --kubeconfig " + signer.path)
	p.recorded("by-signer", "created", "   signer   ")
}
