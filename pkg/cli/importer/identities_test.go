package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/people"
)

func identities(values ...string) ReadOptions {
	sources, err := people.ParseIdentitySources(values)
	check(err)
	return ReadOptions{Identities: sources}
}

func TestIdentities(t *testing.T) {
	const file = "username,email,GitHub ID,Object ID\njo,jo@example.com,583231,0b5d\npia,,,-\n"
	existing := cluster(
		jo("email: jo@example.com, identities: [{name: github, provider: github, subject: '1'}, {name: own, provider: google, subject: '2'}]"),
		"{metadata: {name: pia}, spec: {email: set-by-the-help-desk@example.com}}")
	b := read(t, file, identities("google", "github=github id", "entra:oid=column 4"))
	if notices := strings.Join(b.Notices(), "\n"); strings.Contains(notices, "not known") || !strings.Contains(notices, "row 3: the file gives no identity at google") {
		t.Errorf("the notices are:\n%s", notices)
	}
	rules := Rules{}
	if diff := cmp.Diff([]adminv1.Identity{
		{Name: "github", Provider: "github", Subject: "583231"},
		{Name: "own", Provider: "google", Subject: "2"},
		{Name: "google", Provider: "google", Email: "jo@example.com"},
		{Name: "entra", Provider: "entra", Claims: map[string]adminv1.ClaimValue{"oid": "0b5d"}},
	}, rules.mergeUser(existing.Users["jo"], b.Users[0], &b.Report).Spec.Identities); diff != "" {
		t.Error(diff)
	}
	if pia := rules.mergeUser(existing.Users["pia"], b.Users[1], &b.Report); pia.Spec.Identities != nil {
		t.Errorf("a profile's email became %+v", pia.Spec.Identities)
	}
	if unasked := read(t, file, ReadOptions{}); unasked.Users[0].Identities != nil {
		t.Errorf("unasked, the file gave %+v", unasked.Users[0].Identities)
	}

	wantRefusal(t, file, identities("github=Handle"), `--identity names "Handle"`)
	wantRefusal(t, "username,password\njo,secret\n", identities("github=password"), "not a password")
	wantRefusal(t, "username,sub\njo,1.08E+20\n", identities("google=sub"), "row 2: the identity at google")
	for _, values := range [][]string{{"Google"}, {"entra:oid"}, {"entra:=ID"}, {"google="}, {"google", "google=sub"}} {
		if _, err := people.ParseIdentitySources(values); err == nil {
			t.Errorf("%q is accepted", values)
		}
	}
}

// Whoever may edit a profile must not steer someone's identity into another's User.
func TestAProfileEmailEarnsNoIdentity(t *testing.T) {
	const file = "email\njo@agency.example\n"
	edited := jo("isAdmin: true, email: jo@agency.example")
	plan := func(have, file string, rules Rules, options ReadOptions) *Plan {
		rules.Now = now
		return NewPlan(read(t, file, options), cluster(have), rules)
	}
	wantText(t, fmt.Sprint(plan(edited, file, Rules{}, identities("google")).Err()), "only its email")

	wantText(t, fmt.Sprint(plan(edited, "employee id,email\n7,jo@agency.example\n", Rules{}, ReadOptions{}).Err()), "only its email")

	// Nor may an import without identities turn that email into a record that a later one believes.
	existing := cluster(edited).Users["jo"]
	if b := read(t, file, ReadOptions{}); (Rules{}).mergeUser(existing, b.Users[0], &b.Report).Annotations[AnnotationAddress] != "" {
		t.Error("the edited email was recorded")
	}

	for name, allowed := range map[string]*Plan{
		"no identity":      plan(edited, file, Rules{}, ReadOptions{}),
		"adopted":          plan(edited, file, Rules{Adopt: true}, identities("google")),
		"a username":       plan(edited, "username,email\njo,jo@agency.example\n", Rules{}, identities("google")),
		"the record":       plan(fixture("imported.yaml"), "email\njo@corp.example.com\n", Rules{}, identities("google")),
		"it has it anyway": plan(jo("email: jo@agency.example, identities: [{name: google, provider: google, email: jo@agency.example}]"), file, Rules{}, identities("google")),
	} {
		if err := allowed.Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
