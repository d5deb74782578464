//go:build tools

package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const markup = `</script><img src=x onerror="document.title='run'">`

// vary makes one in 20 people each of the kinds that the page flags.
func vary(i int, spec *adminv1.UserSpec) {
	switch i % 20 {
	case 1:
		spec.IsAdmin = i < 100
	case 2:
		spec.Nickname, spec.Grants[0].Reason = markup, markup
	case 3:
		spec.ExpiresAt = &metav1.Time{Time: time.Now().Add(time.Duration(320-i) * time.Hour)}
	case 4:
		spec.IsActive = new(false)
	case 5:
		spec.Grants = []adminv1.Grant{harness.Grant("view", "team-0*"), harness.Grant("missing", "default")}
	case 6:
		spec.Groups = []adminv1.Membership{{Name: "platform", ExpiresAt: &metav1.Time{Time: time.Now().AddDate(1, 0, 0)}}}
	case 7:
		spec.Grants = append(spec.Grants, harness.Grant("view", "prod"))
	case 8:
		spec.Grants = append(spec.Grants, harness.Grant("admin", "preprod", "shop-prod"))
	}
	switch i {
	case 9:
		spec.Nickname = "José Muñoz"
	case 10:
		spec.Nickname = "李 雷"
	case 13:
		spec.Password = &adminv1.Password{SecretKeyRef: adminv1.SecretKeyRef{Name: "passwords", Key: "thirteen"}}
	case 11:
		for n := range 30 {
			spec.Grants = append(spec.Grants, adminv1.Grant{Name: fmt.Sprint("task-", n), ClusterRole: "view", Namespaces: []string{"service-*"}})
		}
	}
}

// newCompany makes 300 people in 60 namespaces, among operators and bindings made by hand.
func newCompany(t *testing.T) plugin {
	p := plugin{t, harness.New(t, controlplane.Options{})}
	p.RunController(t)
	for _, name := range []string{"prod", "preprod", "shop-prod"} {
		p.Namespace(t, name, nil)
	}
	for i := range 35 {
		p.Namespace(t, fmt.Sprintf("service-%02d", i), nil)
	}
	p.addOperators()
	p.CreateGroup(t, directory, "platform", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("edit", "*")}})
	p.CreateUser(t, directory, "flux-fixer", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("edit", "flux-system")}})
	p.populate(0, 300, vary)
	for name, holder := range map[string]string{"favour": personName(0), "while-away": personName(4), "left-behind": "gone"} {
		p.kubectl("create rolebinding " + name + " -n team-01 --clusterrole=admin --serviceaccount=" + directory + ":" + holder)
	}
	p.kubeconfig(personName(12) + " --ttl 30d")
	harness.Eventually(t, func() error {
		if summary := p.user(personName(12)).Status.SignIn; summary == nil || summary.LongLived == nil {
			return errors.New("the kubeconfig is not in the User's status")
		}
		return nil
	})
	return p
}

func TestReportInABrowser(t *testing.T) {
	company := newCompany(t)
	rows := csvRows(t, company.ok("report -o csv --idle 1s").stdout)
	opened := newPage(t, company.ok("report -o html --idle 1s").stdout)
	hasLine(t, company.ok("access "+personName(12)).stdout, "Long-lived:", "kubeconfig until")
	hasLine(t, company.ok("report").stdout, personName(13), "password", " no ", "never")
	for _, part := range []struct {
		name string
		test func(page, []map[string]string)
	}{
		{"findings", testFindings}, {"print", testPrint}, {"namespace", testNamespace}, {"search", testSearch},
		{"unused", testUnused}, {"back", testBack}, {"keyboard", testKeyboard}, {"screens", testScreens},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(page{t, opened.ctx, opened.url}, rows) })
	}
}

// whoHas returns the IDs on the CSV's lines that have these values, given as "heading=value".
func whoHas(rows []map[string]string, values ...string) sets.Set[string] {
	ids := sets.New[string]()
	for _, row := range rows {
		if !slices.ContainsFunc(values, func(pair string) bool { key, value, _ := strings.Cut(pair, "="); return row[key] != value }) {
			ids.Insert(row["id"])
		}
	}
	return ids
}

func testFindings(p page, rows []map[string]string) {
	p.open("")
	administrators := whoHas(rows, "administrator=true").Len()
	p.shows(".findings li", strconv.Itoa(administrators), "Administrators", "flux-fixer")
	p.shows(".findings", "Bindings that give nothing yet", directory+"/gone", "Users with bindings made by hand", "Grants that give nothing")
	p.shows("footer", "Left out:", "--all-subjects")
	p.click(".findings a")
	p.until(`document.querySelector(":checked").value`, "administrators")
	p.shows("#results", "edit in flux-system can mint tokens, and so act as ServiceAccount flux-system/kustomize-controller", "kube-system/admin-user")

	p.open("view=ending")
	contains(p, p.eval(listed), personName(283)+" "+personName(263))
	p.open("view=people")
	p.shows("#results", markup, "Inactive", "reads only", "Pattern team-0*")
	if got := p.eval(`[document.images.length, performance.getEntriesByType("resource").length, document.title]`); !strings.HasPrefix(got, "0,0,Access review") {
		p.Errorf("images, requests and title: %s", got)
	}
	if got := p.eval(`getComputedStyle(document.querySelector("table")).tableLayout`); got != "fixed" {
		p.Errorf("the style sheet does not apply: the table's layout is %s", got)
	}
}

var (
	pageNumber = regexp.MustCompile(`(?m)^\f?\d+ of \d+\f?$`)
	// A line may break at a space or after a hyphen, so the PDF is compared with no white space at all.
	squeezed = strings.NewReplacer(" ", "", "\n", "", "\f", "", "\u2068", "", "\u2069", "", "\ufb01", "fi", "\ufb02", "fl")
)

// inPDF checks that each of the CSV's lines is under its own subject, with its place, its cause and its end.
func inPDF(p page, text string, rows []map[string]string) {
	p.Helper()
	_, text, _ = strings.Cut(pageNumber.ReplaceAllString(text, ""), "Who holds what")
	var ids []string
	for _, row := range rows {
		ids = append(ids, row["id"])
	}
	ids = slices.Compact(ids)
	sections := map[string]string{}
	for _, id := range slices.Backward(ids) {
		starts := regexp.MustCompile(`(?m)^\f?`+regexp.QuoteMeta(id)+`( ·.*)?$`).FindAllStringIndex(text, -1)
		if starts == nil {
			p.Fatalf("%s is not in the PDF", id)
		}
		start := starts[len(starts)-1][0]
		text, sections[id] = text[:start], squeezed.Replace(text[start:])
	}
	for _, row := range rows {
		quote := func(text string) string { return regexp.QuoteMeta(squeezed.Replace(text)) }
		place, why, until := `in([^·]*,)?`+quote(row["namespace"])+`(,[^·]*)?`, row["why"], "never ends"
		if row["namespace"] == "(cluster-wide)" {
			place = "cluster-wide"
		}
		if row["state"] != "Bound" && row["binding"] != "" {
			why += ": binding " + row["binding"]
		}
		if end := row["until"]; end != "" {
			until = "until " + end[:10] + end[11:16]
		} else if row["neverEnds"] == "false" {
			until = "not in force"
		}
		want := quote(row["role"]) + place + "·" + quote(why) + "·" + quote(until)
		if row["role"] == "" {
			want = "Noaccess"
		}
		if !regexp.MustCompile(want).MatchString(sections[row["id"]]) {
			p.Fatalf("the PDF lacks %s for %s, who has:\n%s", want, row["id"], sections[row["id"]])
		}
	}
}

func testPrint(p page, rows []map[string]string) {
	places := sets.New[string]()
	for _, row := range rows {
		places.Insert(row["namespace"])
	}
	if places.Len() < 60 {
		p.Fatalf("the review has only %d places", places.Len())
	}
	p.open("")
	inPDF(p, p.printed("everything"), rows)

	p.open("namespace=prod")
	text := p.printed("prod")
	inPDF(p, text, slices.DeleteFunc(slices.Clone(rows), func(row map[string]string) bool { return row["namespace"] != "prod" }))
	contains(p, text, "Namespace: prod, without the")
	if strings.Contains(text, personName(8)) {
		p.Errorf("the PDF for prod has %s, who holds roles only in preprod and shop-prod", personName(8))
	}
}

func testNamespace(p page, rows []map[string]string) {
	holders, writers := whoHas(rows, "namespace=prod"), whoHas(rows, "namespace=prod", "writes=true")
	p.open("view=namespaces")
	hasLine(p, p.text("#results"), fmt.Sprintf("prod\t%d\t%d\t%d", holders.Len(), writers.Len(), writers.Len()))
	p.click(`#results a[href$="=prod"]`)
	p.until(`document.getElementById("namespace").value`, "prod")
	p.shows("#summary", fmt.Sprintf("%d hold a role in prod. Of them, %d can write", holders.Len(), writers.Len()))
	first := strings.Fields(p.eval(listed))
	p.click("#next")
	if got := sets.New(slices.Concat(first, strings.Fields(p.eval(listed)))...); !got.Equal(holders) || !writers.HasAll(first[:writers.Len()]...) {
		p.Errorf("prod lists %v, and first %v; want %v, and first %v", sets.List(got), first, sets.List(holders), sets.List(writers))
	}
	p.click("#wide")
	p.shows("#count", fmt.Sprint("of ", holders.Union(whoHas(rows, "namespace=(cluster-wide)")).Len()))
}

func testSearch(p page, rows []map[string]string) {
	for text, want := range map[string]string{
		"jose": personName(9), "MUNOZ josé": personName(9), "李雷": personName(10), "雷": personName(10),
		"person-00287@example.com": personName(287), "jenkins prod": "ServiceAccount:ci/jenkins", "???": "",
	} {
		p.open("view=people")
		if p.keys("#text", text); p.eval(listed) != want {
			p.Errorf("%s finds %q, want %q", text, p.eval(listed), want)
		}
	}
	p.open("view=people")
	p.keys("#text", "active")
	p.shows("#summary", fmt.Sprintf("%d Users and 0 other", whoHas(rows, "status=Active").Len()))
}

func testUnused(p page, rows []map[string]string) {
	p.open("view=unused")
	p.shows("#summary", fmt.Sprint(whoHas(rows, "use=idle", "state=Bound").Len(), " Users hold a role that goes unused"))
	p.open("view=unused&only=unknown")
	p.until(listed, personName(12))
	p.shows("#results", "Last seen: unknown", "Long-lived: kubeconfig until")
	p.open("view=people&only=passwordAlone")
	p.until(listed, personName(13))
}

func testBack(p page, _ []map[string]string) {
	const state = `[document.querySelector(":checked").value, document.getElementById("text").value, ` + listed + `]`
	p.open("view=people")
	everyone := p.eval(state)
	p.keys("#text", "jose")
	filtered := "people,jose," + personName(9)
	p.until(state, filtered)
	p.do(chromedp.Reload())
	p.until(state, filtered)
	p.do(chromedp.Navigate("about:blank"))
	p.eval("history.back()")
	p.until(state, filtered)
	p.eval("history.back()")
	p.until(state, everyone)

	p.open("view=__proto__&only=constructor&namespace=nowhere&page=-3")
	p.shows("#results", "Administrators")
	p.open("view=people&page=99")
	p.shows("#count", "301–")
}

func testKeyboard(p page, _ []map[string]string) {
	p.open("view=people")
	for tabs := 0; p.eval("document.activeElement.id") != "next"; tabs++ {
		if tabs == 6 {
			p.Fatal("six Tabs do not reach Next")
		}
		p.do(chromedp.KeyEvent(kb.Tab))
	}
	p.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Enter))
	p.shows("#count", "51–75")
	const visible = `(box => document.elementFromPoint(box.x + 4, box.y + 4) === document.activeElement)(document.activeElement.getBoundingClientRect())`
	if got := p.eval(`[` + visible + `, getComputedStyle(document.activeElement).outlineStyle]`); got != "true,solid" {
		p.Errorf("whether the focus is in view, and its outline: %s", got)
	}
}

func testScreens(p page, _ []map[string]string) {
	for name, filters := range map[string]string{
		"findings": "", "administrators": "view=administrators", "namespaces": "view=namespaces", "prod": "view=namespaces&namespace=prod",
		"people": "view=people", "ending": "view=ending", "unused": "view=unused", "busy": "view=people&text=00011",
	} {
		p.open(filters)
		for _, scheme := range []string{"dark", "light"} {
			p.scheme(scheme)
			p.picture(name + "-" + scheme)
		}
		p.do(chromedp.EmulateViewport(375, 812))
		p.picture(name + "-narrow")
		if got := p.eval("document.documentElement.scrollWidth <= innerWidth"); got != "true" {
			p.Errorf("%s is wider than a phone", name)
		}
		if name == "busy" && p.eval("document.documentElement.scrollHeight < 2 * innerHeight") != "true" {
			p.Error("one person takes more than two screens of a phone")
		}
	}
}
