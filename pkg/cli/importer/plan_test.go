package importer

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// cluster holds the Users and Groups in YAML documents.
func cluster(documents ...string) Existing {
	e := Existing{Users: map[string]*adminv1.User{}, Groups: map[string]*adminv1.Group{}}
	for _, document := range documents {
		if strings.HasPrefix(document, "{kind: Group") {
			group := &adminv1.Group{}
			check(yaml.UnmarshalStrict([]byte(document), group))
			e.Groups[group.Name] = group
		} else {
			user := &adminv1.User{}
			check(yaml.UnmarshalStrict([]byte(document), user))
			e.Users[user.Name] = user
		}
	}
	return e
}

func jo(spec string) string { return "{metadata: {name: jo}, spec: {" + spec + "}}" }

const (
	past   = "expiresAt: '2020-01-01T00:00:00Z'"
	future = "expiresAt: '2029-01-01T00:00:00Z'"
	klumJo = "apiVersion: klum.cattle.io/v1alpha1\nkind: User\nmetadata: {name: jo}\nspec: {clusterRoles: [view]}"
)

func importedEnd(end string) string {
	return "{metadata: {name: jo, annotations: {" + AnnotationEnd + ": '" + end + "'}}, spec: {" + future + "}}"
}

func TestImportingAgain(t *testing.T) {
	imported := fixture("imported.yaml")
	reactivate, adopt := Rules{Reactivate: true}, Rules{Adopt: true}
	for name, c := range map[string]struct {
		have, file   string
		rules        Rules
		want, notice string
		refusal      string
	}{
		"keeps what the file does not carry": {
			have: jo("tel: '1', isAdmin: true, groups: [{name: a}], grants: [{name: g, clusterRole: view, clusterWide: true}], " + future),
			file: "username,nickname,tel,is_admin,groups,expires\njo,Jo,,,b,",
			want: "jo|Jo|1|admin|in a|in b|until 2029-01-01 00:00:00|view everywhere", notice: "Group b: not found",
		},
		"demotes and suspends":    {have: jo("isAdmin: true"), file: "username,admin,active\njo,no,no", want: "jo|inactive"},
		"leaves the suspended":    {have: jo("isActive: false"), file: "username,active\njo,yes", want: "jo|inactive", notice: "--reactivate"},
		"reactivates when told":   {have: jo("isActive: false"), file: "username,active\njo,yes", rules: reactivate, want: "jo"},
		"but not against the row": {have: jo("isActive: false"), file: "username,active\njo,no", rules: reactivate, want: "jo|inactive"},
		"a later date revives nobody": {
			have: jo(past), file: "username,expires\njo,2031-01-01", want: "jo|until 2020-01-01 00:00:00", notice: "--reactivate",
		},
		"nor does never":         {have: jo(past), file: "username,expires\njo,never", want: "jo|until 2020-01-01 00:00:00"},
		"nor a length of time":   {have: jo(past), file: "username,expires\njo,30d", want: "jo|until 2020-01-01 00:00:00"},
		"nor a blank, when told": {have: jo(past), file: "username,expires\njo,", rules: reactivate, want: "jo|until 2020-01-01 00:00:00", notice: "still expired"},
		"revives when told":      {have: jo(past), file: "username,expires\njo,never", rules: reactivate, want: "jo"},
		"moves an end to come":   {have: importedEnd("2029-01-01T00:00:00Z"), file: "username,expires\njo,2031-01-01", want: "jo|until 2031-01-01 23:59:59"},
		"keeps an end that was brought forward": {
			have: importedEnd("2031-01-01T23:59:59Z"), file: "username,expires\njo,2031-01-01", want: "jo|until 2029-01-01 00:00:00", notice: "--extend",
		},
		"or was set by hand":     {have: jo(future), file: "username,expires\njo,never", want: "jo|until 2029-01-01 00:00:00", notice: "--extend"},
		"unless told":            {have: jo(future), file: "username,expires\njo,never", rules: Rules{Extend: true}, want: "jo"},
		"brings any end forward": {have: jo(future), file: "username,expires\njo,2028-01-01", want: "jo|until 2028-01-01 23:59:59"},
		"a length counts once":   {have: jo(future), file: "username,expires\njo,9y", want: "jo|until 2029-01-01 00:00:00"},
		"an ended membership": {
			have: jo("groups: [{name: a, " + past + "}]"), file: "username,groups\njo,a", want: "jo|in a", notice: "membership of a has ended",
		},
		"a username is the key":      {have: jo("email: a@b"), file: "username,email\njo,c@d", want: "jo|c@d", notice: "email changes"},
		"the same address":           {have: jo("email: Jo@a.b"), file: "login,name\njo@a.b,Jo", want: "jo|Jo|Jo@a.b"},
		"the same login, a new mail": {have: imported, file: "login,mail\njo@corp.example.com,j@x", want: "jo|j@x|edit in [books]"},
		"another address":            {have: jo("email: jo@a.b"), file: "email\njo@c.d", refusal: "--adopt"},
		"no address to compare":      {have: jo("isAdmin: true"), file: "email\njo@c.d", refusal: "may be someone else"},
		"a name that nobody chose":   {have: imported, file: "username,email\njo,jo@c.d", refusal: "may be someone else"},
		"adopts when told":           {have: jo(""), file: "email\njo@c.d", rules: adopt, want: "jo|jo@c.d"},
		"another tool's jo":          {have: jo(""), file: klumJo, refusal: "may be someone else"},
		"replaces the tool's grants only": {
			have: imported + "  - {name: own, role: r, namespaces: [x]}\n  - {name: 'klum:view:cluster-wide', clusterRole: view, clusterWide: true, " + past + "}",
			file: klumJo, want: "jo|joanna@example.com|Role r in [x]|view everywhere|for a time",
		},
		"a leaver under a new name": {have: jo("email: j.day@a.b, isActive: false"), file: "email\nJ.Day@a.b", refusal: "second account for jo"},
		"a leaver who would stay":   {have: jo("email: j.day@a.b"), file: "email,active\nj.day@a.b,no", refusal: "jo, who would stay active"},
		"a second account":          {have: jo("email: j.day@a.b"), file: "email\nj.day@a.b", want: "j.day|j.day@a.b", notice: "jo has the same address"},
		"being deleted":             {have: "{metadata: {name: jo, deletionTimestamp: '2020-01-01T00:00:00Z'}}", file: "username\njo", refusal: "being deleted"},
		"someone else's Group": {
			have: "{kind: Group, metadata: {name: store-clerks}}", file: fixture("rbac-manager.yaml"), rules: adopt, refusal: "not made from this binding",
		},
		"a member in waiting": {have: jo("groups: [{name: store-clerks}]"), file: fixture("rbac-manager.yaml"), refusal: "would gain this access"},
		"a subject that left": {
			have: "{kind: Group, metadata: {name: store-clerks, annotations: {" + AnnotationOrigin + ": rbac-manager/store/Clerks}}, spec: {externalSubjects: [{kind: User, name: old}]}}",
			file: fixture("rbac-manager.yaml"), notice: `"old" is not in the file`,
			want: "Group store-clerks|User cal@example.com|edit in [books]|view by {map[floor:ground] []}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.rules.Now = now
			plan := NewPlan(read(t, c.file, ReadOptions{}), cluster(c.have), c.rules)
			if err := plan.Err(); err != nil || c.refusal != "" {
				if c.refusal == "" {
					t.Fatal(err)
				}
				wantText(t, fmt.Sprint(err), c.refusal)
				return
			}
			if got := describe(plan.Objects()[0]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			wantText(t, strings.Join(plan.Notices(), "\n"), c.notice)
		})
	}
}

func TestBotThatLeftABindingGainsNothing(t *testing.T) {
	existing := cluster(
		"{kind: Group, metadata: {name: store-clerks, annotations: {"+AnnotationOrigin+": rbac-manager/store/Clerks}}}",
		"{metadata: {name: old.books, annotations: {"+AnnotationOrigin+": rbac-manager/books/old}}, spec: {groups: [{name: store-clerks}]}}",
		jo("groups: [{name: store-clerks}]"))
	plan := NewPlan(read(t, fixture("rbac-manager.yaml"), ReadOptions{}), existing, Rules{Now: now})
	wantText(t, fmt.Sprint(plan.Err()), "old.books is no longer a subject")
	wantText(t, strings.Join(plan.Notices(), "\n"), "jo: not in the file, but still a member")
}

func definition(binding string) string {
	return "apiVersion: rbacmanager.reactiveops.io/v1beta1\nkind: RBACDefinition\nmetadata: {name: store}\nrbacBindings:\n" +
		"- {name: " + binding + ", subjects: [{kind: User, name: ana}], clusterRoleBindings: [{clusterRole: view}]}"
}

func TestABindingThatLeftItsDefinitionGivesNothing(t *testing.T) {
	group := func(name, origin string) string {
		return "{kind: Group, metadata: {name: " + name + ", annotations: {" + AnnotationOrigin + ": rbac-manager/" + origin + "}}, spec: {" +
			"externalSubjects: [{kind: User, name: bo}], grants: [{name: 'rbac-manager:edit', clusterRole: edit, namespaces: [a]}, {name: own, clusterRole: view, namespaces: [a]}]}}"
	}
	existing := cluster(group("store-old", "store/old"), group("store-2-old", "store-2/old"))
	plan := NewPlan(read(t, definition("new"), ReadOptions{}), existing, Rules{Now: now})
	if plan.Len() != 2 || plan.Err() != nil {
		t.Fatalf("planned %d objects, with %v", plan.Len(), plan.Err())
	}
	if old := plan.groups[1].after; old.Name != "store-old" || len(old.Spec.ExternalSubjects) > 0 || len(old.Spec.Grants) != 1 || old.Spec.Grants[0].Name != "own" {
		t.Errorf("have %+v", old)
	}
}

func TestAnAccentIsTheSameHoweverItIsWritten(t *testing.T) {
	composed, decomposed := read(t, definition("\u00e9quipe"), ReadOptions{}).Groups[0], read(t, definition("e\u0301quipe"), ReadOptions{}).Groups[0]
	if composed.Name != decomposed.Name || composed.Origin != decomposed.Origin {
		t.Errorf("have %+v and %+v", composed, decomposed)
	}
}

func TestStoredAnnotationsLoad(t *testing.T) {
	annotations := cluster(fixture("imported.yaml")).Users["jo"].Annotations
	for _, key := range []string{AnnotationAddress, AnnotationOrigin, AnnotationInvite} {
		if annotations[key] == "" {
			t.Errorf("%s is not in the stored User", key)
		}
	}
	existing := cluster(fixture("listed.yaml"))
	plan := NewPlan(read(t, "employee id,username,groups,expires\n42,jo.new,ops,2032-01-01", ReadOptions{}), existing, Rules{Now: now, Sync: true, List: "staff"})
	if got, want := describe(plan.Objects()[0]), "jo|in oncall|in ops|until 2032-01-01 23:59:59"; got != want || plan.Err() != nil {
		t.Errorf("a sync made %s of the stored User, with %v; want %s", got, plan.Err(), want)
	}
}
