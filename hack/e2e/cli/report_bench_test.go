//go:build tools

package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/report"
)

var (
	reportPeople = flag.Int("report-people", 2800, "how many people BenchmarkReportFormats makes")
	pagePeople   = flag.Int("page-people", 5000, "how many people BenchmarkReportPage makes")
)

// BenchmarkReportFormats runs the plugin among people who each hold a role in every one of 100 namespaces.
func BenchmarkReportFormats(b *testing.B) {
	p := plugin{b, shared}
	for i := teams; i < 100; i++ {
		p.Namespace(b, fmt.Sprint("team-", i), nil)
	}
	p.populate(0, *reportPeople, func(i int, spec *adminv1.UserSpec) {
		spec.Grants[0].Namespaces, spec.Grants[0].Reason = []string{"team-*"}, fmt.Sprint("TICKET-", i)
	})
	path, err := pluginPath()
	harness.Must(b, err)
	for _, format := range []string{"table", "json", "yaml", "csv", "html"} {
		b.Run(format, func(b *testing.B) {
			var peak, size int64
			var cpu time.Duration
			for b.Loop() {
				out, err := os.Create(filepath.Join(b.TempDir(), "report"))
				harness.Must(b, err)
				cmd := p.Command(b.Context(), path, "report", "-o", format)
				cmd.Stdout = out
				harness.Must(b, cmd.Start())
				peak = max(peak, peakMemory(cmd.Process.Pid))
				harness.Must(b, cmd.Wait())
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				info, err := out.Stat()
				harness.Must(b, err)
				size = info.Size()
				harness.Must(b, out.Close())
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "plugin-cpu-s/op")
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
			b.ReportMetric(float64(size)/(1<<20), "output-MiB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// peakMemory watches a process on Linux until it ends. The figure that Wait returns starts from the parent's.
func peakMemory(pid int) (peak int64) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, figure, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return peak << 10
		}
		peak, _ = strconv.ParseInt(strings.Fields(figure)[0], 10, 64)
	}
}

// largeReview has 500 namespaces. Everyone may look at all of them, and has a grant of their own in one.
func largeReview(b *testing.B) string {
	o := &review.Objects{Groups: []adminv1.Group{{
		ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: "staff"},
		Spec:       adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", "team-*")}},
	}}}
	for role, verb := range map[string]string{"view": "get", "edit": "*"} {
		rules := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{verb}}}
		o.ClusterRoles = append(o.ClusterRoles, rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: role}, Rules: rules})
	}
	bind := func(namespace, role string, subjects ...rbacv1.Subject) {
		o.RoleBindings = append(o.RoleBindings, rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: adminv1.BindingPrefix + role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: subjects,
		})
	}
	var everyone []rbacv1.Subject
	for i := range *pagePeople {
		grant := harness.Grant("edit", fmt.Sprint("team-", i%500))
		grant.Reason = fmt.Sprint("TICKET-", i)
		user := adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: personName(i), UID: types.UID(personName(i))}, Spec: adminv1.UserSpec{
			Nickname: fmt.Sprint("Person ", i), Email: personName(i) + "@example.com", Grants: []adminv1.Grant{grant}, Groups: []adminv1.Membership{{Name: "staff"}},
		}}
		o.Users, o.ServiceAccounts = append(o.Users, user), append(o.ServiceAccounts, *account.New(&user))
		everyone = append(everyone, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: directory, Name: user.Name})
		bind(grant.Namespaces[0], "edit", everyone[i])
	}
	for i := range 500 {
		o.Namespaces = append(o.Namespaces, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}})
		bind(o.Namespaces[i].Name, "view", everyone...)
	}
	var html strings.Builder
	harness.Must(b, report.New(review.Reviewer{Objects: o, Directory: directory, Now: time.Now()}, "https://example.com", review.Scope{}).WriteHTML(&html))
	return html.String()
}

// BenchmarkReportPage times each letter of a search, layout included, and the printing of everything.
func BenchmarkReportPage(b *testing.B) {
	opened := newPage(b, largeReview(b))
	const typeAWord = `[..."person-0004"].map((_, i, letters) => {
		const field = document.getElementById("text"), start = performance.now();
		field.value = letters.slice(0, i + 1).join("");
		field.dispatchEvent(new Event("input", {bubbles: true}));
		document.body.getBoundingClientRect();
		return performance.now() - start;
	}).join(" ")`
	for _, view := range []string{"findings", "namespaces", "people"} {
		b.Run(view, func(b *testing.B) {
			p := page{b, opened.ctx, opened.url}
			var sum, slowest, letters float64
			for b.Loop() {
				p.open("view=" + view)
				for _, field := range strings.Fields(p.eval(typeAWord)) {
					took, err := strconv.ParseFloat(field, 64)
					harness.Must(b, err)
					sum, slowest, letters = sum+took, max(slowest, took), letters+1
				}
			}
			b.ReportMetric(sum/letters, "ms/letter")
			b.ReportMetric(slowest, "ms/slowest-letter")
			b.ReportMetric(0, "ns/op")
		})
	}
	b.Run("print", func(b *testing.B) {
		p := page{b, opened.ctx, opened.url}
		p.open("")
		for b.Loop() {
			p.pdf()
		}
		b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
		b.ReportMetric(0, "ns/op")
		contains(b, p.printed("large"), personName(*pagePeople-1), "500 namespaces of list 1", "List 1: team-0, ")
	})
}
