package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// directory is a cluster that takes one import after another.
type directory struct {
	*testing.T
	Existing
}

func newDirectory(t *testing.T, documents ...string) directory {
	return directory{t, cluster(documents...)}
}

func (d directory) plan(file string, rules Rules, groups ...string) *Plan {
	d.Helper()
	rules.Now = now
	return NewPlan(read(d.T, file, ReadOptions{Groups: groups}), d.Existing, rules)
}

// store imports a file, and returns the changes to those who were there, and the notices.
func (d directory) store(file string, rules Rules, groups ...string) (changes []string, notices string) {
	d.Helper()
	plan := d.plan(file, rules, groups...)
	if err := plan.Err(); err != nil {
		d.Fatal(err)
	}
	for _, c := range plan.users {
		if d.Users[c.after.Name] = c.after; c.action == Updated {
			changes = append(changes, c.after.Name+": "+strings.Join(userDifference(c.before, c.after).fields, "; "))
		}
	}
	return changes, strings.Join(plan.Notices(), "\n")
}

func (d directory) want(file string, rules Rules, want ...string) (notices string) {
	d.Helper()
	changes, notices := d.store(file, rules)
	if diff := cmp.Diff(want, changes); diff != "" {
		d.Errorf("changes (-want +got):\n%s", diff)
	}
	return notices
}

func (d directory) refuses(file string, rules Rules, want ...string) {
	d.Helper()
	wantText(d.T, fmt.Sprint(d.plan(file, rules).Err()), want...)
}

const header = "employee id,email,groups\n"

// rows lists the people PREFIX1 to PREFIXcount, with IDs from 1, in the Group web.
func rows(prefix string, count int) string {
	var file strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&file, "%04d,%s%[1]d@example.com,web\n", i, prefix)
	}
	return file.String()
}

func named(file string, sync bool) Rules { return Rules{FileName: file, Sync: sync} }

func TestTheSecondMonth(t *testing.T) {
	d := newDirectory(t, "{metadata: {name: boss}, spec: {isAdmin: true}}", "{metadata: {name: ci}, spec: {kubeconfigSecret: {name: ci}}}")
	d.store(header+rows("p", 40), named("january", false), "staff")
	d.Users["p1"].Spec.Groups = append(d.Users["p1"].Spec.Groups, adminv1.Membership{Name: "oncall"})
	d.Users["p40"].Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "p40"}

	february := header + strings.NewReplacer("p1@example.com,web", "p1@example.com,ops", "0002,p2@", "2,married@", "p3@example.com,web", "p3@example.com,").Replace(rows("p", 37))
	notices := d.want(february, named("february", false), "p1: groups +ops", `p2: email "p2@example.com" -> "married@example.com"`)
	wantText(t, notices, `the list "january": 2 not in the file, and still active: p38, p39`, "married is the User p2")

	notices = d.want(february, named("february", true), "p1: groups -web", "p3: groups -web", "p38: isActive true -> false", "p39: isActive true -> false")
	wantText(t, notices, "1 not in the file and on no list, so left active: boss")
	if got := describe(d.Users["p1"]); got != "p1|p1@example.com|in staff|in oncall|in ops" {
		t.Errorf("the mover is %s", got)
	}
	d.want(february, named("february", true))

	wantText(t, d.want("email\n"+strings.Replace(rowsOfEmail(37), "p2@", "married@", 1), named("march", true)), "no column of Groups")
	wantText(t, d.want(header+rows("p", 38), named("april", true), "p1: groups +web -ops", `p2: email "married@example.com" -> "p2@example.com"`, "p3: groups +web"), "p38: suspended, and left so")
}

func rowsOfEmail(count int) string {
	var file strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&file, "p%d@example.com\n", i)
	}
	return file.String()
}

func TestListsLeaveEachOtherAlone(t *testing.T) {
	d := newDirectory(t)
	staff, contractors := header+rows("p", 60), header+rows("c", 4)
	d.want(staff, named("export", true))
	d.refuses(contractors, named("export", true), `0 of the people on the list "export"`, "--list")
	// The two systems both count from 1.
	d.refuses(contractors, named("contractors", true), `the User p1 has the employee ID "0001" too`)
	d.want(contractors, Rules{List: "contractors", Sync: true})
	d.want(staff, named("other name", true))
	d.want(header+rows("c", 3), named("export", true), "c4: isActive true -> false")

	// A contractor joins the staff, and is no longer the first list's to suspend.
	d.want(staff+"61,c3@example.com,ops\n", named("export", true), `c3: groups +ops -web; employee ID "0003" -> "61"; list "contractors" -> "export"`)
	d.want(header+rows("c", 2), named("x", true))

	// A side file's membership is not the list's to end, and its new people are on a list of their own.
	d.want("email,groups\np1@example.com,oncall\nguest@example.com,\n", named("pager", false), "p1: groups +oncall")
	d.want(staff+"61,c3@example.com,ops\n", named("export", true))
}

func TestASyncTakesOnPeopleWhoAreOnNoList(t *testing.T) {
	d := newDirectory(t, jo("groups: [{name: web}, {name: own}]"), "{metadata: {name: al}}")
	d.want("username,groups\njo,web\nal,", named("staff", false))
	d.want("username,groups\njo,web\nal,", named("staff", true), `jo: list "" -> "staff"`, `al: list "" -> "staff"`)
	d.want("username,groups\njo,", named("staff", true), "jo: groups -web", "al: isActive true -> false")
}

func TestAnImplausibleSyncIsRefused(t *testing.T) {
	for _, c := range []struct{ people, most int }{{2, 1}, {5, 2}, {20, 3}, {120, 12}} {
		d := newDirectory(t)
		d.store(header+rows("p", c.people), named("staff", true))
		cut, rules := header+rows("p", max(1, c.people-c.most-1)), named("export", true)
		if c.people > 2 {
			d.refuses(cut, rules, fmt.Sprintf("%d of %d people", c.most+1, c.people), fmt.Sprint("--max-leavers ", c.most+1))
			rules.MaxLeavers = ptr.To(c.most + 1)
		}
		for file, rules := range map[string]Rules{cut: rules, header + rows("p", c.people-c.most): named("export", true)} {
			if err := d.plan(file, rules).Err(); err != nil {
				t.Errorf("%d people: %v", c.people, err)
			}
		}
	}
	d := newDirectory(t)
	d.store("username\na\nb\nc\n", named("staff", true))
	d.refuses("username,active\na,no\nb,no\nc,no\n", named("staff", true), "3 of 3 people")
}

func TestAnIDNeverMixesUpTwoPeople(t *testing.T) {
	d := newDirectory(t)
	const start = "employee id,username\n1,al\n2,bo\n"
	d.store(start+"3,cy\n", named("staff", true))
	for file, want := range map[string]string{
		start + "4,cy\n":                     "may be someone else",
		start + "3,cyril\n4,cy\n":            "both would be the User cy",
		"employee id,username\n1,bo\n2,al\n": "but the name is that of the User bo",
	} {
		d.refuses(file, named("staff", false), want)
	}
	if plan := d.plan(start+"3.0,cyril\n", named("staff", true)); slices.Contains(plan.NewNames(), "cyril") {
		t.Error("a new name got a second account")
	}
	d.store(start+"3,cy\nTBD,di\n", named("staff", true))
	d.want(start+"3,cy\nTBD,ed\n", named("staff", true), "di: isActive true -> false")
}

func TestANamesakeOnAnotherListTakesNobodyOver(t *testing.T) {
	d := newDirectory(t, "{metadata: {name: boss}, spec: {isAdmin: true, email: boss@corp.example}}")
	const staff = "username,email\nsam,sam@corp.example\nal,al@corp.example\nbo,bo@corp.example\n"
	const agency = "username,email\nsam,sam@agency.example\ncy,cy@agency.example\ndi,di@agency.example\n"
	d.store(staff, named("staff", true))
	for _, sync := range []bool{false, true} {
		d.refuses(agency, named("agency", sync), "the User sam has another email", "--adopt")
	}
	file := read(t, "username,email\nboss,boss@agency.example\n", identities("google"))
	wantText(t, fmt.Sprint(NewPlan(file, d.Existing, Rules{Now: now}).Err()), "the User boss has another email")

	d.want(strings.Replace(staff, "sam@", "sam.day@", 1), named("march", true), `sam: email "sam@corp.example" -> "sam.day@corp.example"`)
	d.want(agency, Rules{List: "agency", Sync: true, Adopt: true}, `sam: email "sam.day@corp.example" -> "sam@agency.example"; list "staff" -> "agency"`)
}

func TestNobodyEscapesASyncUnmentioned(t *testing.T) {
	d := newDirectory(t)
	d.store(header+rows("p", 20), named("staff", true))
	// Neither the annotation nor the end needs bind.
	d.Users["p20"].Annotations[AnnotationOrigin] = "rbac-manager/any"
	d.Users["p1"].Spec.Groups[0].ExpiresAt = &metav1.Time{Time: now.AddDate(100, 0, 0)}
	d.Users["p19"].Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "p19"}
	plan := d.plan(header+strings.Replace(rows("p", 18), "p1@example.com,web", "p1@example.com,", 1), named("staff", true))
	if last := plan.users[len(plan.users)-1].after; last.Name != "p20" || !plan.inactive(last) {
		t.Error("p20 stays active")
	}
	wantText(t, strings.Join(plan.Notices(), "\n"), "left active as bots: p19", "keeps the membership of web until")
}
