package importer

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/people"
)

// The zone must play no part in what a file means.
var now = time.Date(2027, 1, 2, 9, 0, 0, 0, time.FixedZone("", -5*3600))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func encode(e encoding.Encoding, text string) string { return must(e.NewEncoder().String(text)) }

func read(t testing.TB, file string, options ReadOptions) *batch.Batch {
	t.Helper()
	options.Now = now
	b, err := Read(strings.NewReader(file), options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// describe writes the fields of an object that are set.
func describe(object runtime.Object) string {
	var parts []string
	add := func(set bool, format string, args ...any) {
		if set {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	var grants []adminv1.Grant
	switch o := object.(type) {
	case *adminv1.User:
		grants, parts = o.Spec.Grants, []string{o.Name}
		for _, text := range []string{o.Spec.Nickname, o.Spec.Email, o.Spec.Tel} {
			add(text != "", "%s", text)
		}
		add(o.Spec.IsAdmin, "admin")
		add(!ptr.Deref(o.Spec.IsActive, true), "inactive")
		for _, m := range o.Spec.Groups {
			add(true, "in %s", m.Name)
		}
		if end := o.Spec.ExpiresAt; end != nil {
			add(true, "until %s", end.UTC().Format(time.DateTime))
		}
	case *adminv1.Group:
		grants, parts = o.Spec.Grants, []string{"Group " + o.Name}
		for _, s := range o.Spec.ExternalSubjects {
			add(true, "%s %s", s.Kind, s.Name)
		}
	}
	for _, g := range grants {
		role := g.ClusterRole
		if g.Role != "" {
			role = "Role " + g.Role
		}
		add(g.ClusterWide, "%s everywhere", role)
		add(g.Namespaces != nil, "%s in %v", role, g.Namespaces)
		add(g.NamespaceSelector != nil, "%s by %v", role, ptr.Deref(g.NamespaceSelector, adminv1.NamespaceSelector{}))
		add(g.ExpiresAt != nil, "for a time")
	}
	return strings.Join(parts, "|")
}

func wantObjects(t *testing.T, b *batch.Batch, want ...string) {
	t.Helper()
	var got []string
	for _, object := range NewPlan(b, Existing{}, Rules{Now: now}).Objects() {
		got = append(got, describe(object))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("objects (-want +got):\n%s", diff)
	}
}

func wantText(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
	if strings.Contains(strings.ToLower(got), "hunter2") {
		t.Errorf("a secret is in:\n%s", got)
	}
}

func wantRefusal(t *testing.T, file string, options ReadOptions, want ...string) {
	t.Helper()
	_, err := Read(strings.NewReader(file), options)
	if err == nil {
		t.Fatalf("the file was accepted; want an error with %q", want)
	}
	wantText(t, err.Error(), want...)
}

func columns(choices ...string) ReadOptions {
	return ReadOptions{Columns: must(people.ParseChoices(choices))}
}

var withAdmins = columns("is_admin=is_admin")

var threePeople = []string{
	"mei|王美|mei@example.com|+86 139 0000 0002|in web|until 2030-01-31 23:59:59",
	"noor|Aziz, Noor|noor@example.com|0031 20 555 0100|admin|in ops|in web",
	"rene|René Côté|rene@example.com|inactive",
}

func TestFixtures(t *testing.T) {
	for name, want := range map[string]struct{ objects, notices []string }{
		"people.csv": {objects: threePeople},
		"entra-create.csv": {
			[]string{"uma.rao|Uma Rao|uma.rao@example.com|555-0111", "tim-oshea|Tim O'Shea|tim_o'shea@example.com|555-0112|inactive"},
			[]string{"passwords are never imported", "row 3: the template's Example row", "row 5: _ and +"},
		},
		"entra-download.csv": {
			[]string{"urao|Uma Rao|uma@example.com", "victor|Vic Lam|victor@example.org|inactive", "wen|Wen Xu|wen@example.org"},
			[]string{"not known: id, userType"},
		},
		"google.csv": {objects: []string{"ann|Ann Berg|ann@example.com|+46 8 555 0100", "bo|Bo Dahl|bo@example.com|inactive"}},
		"okta.csv":   {objects: []string{"kai|Kai Moe|kai@example.com", "lou|Lou Nye|lou@example.com|inactive", "max|Max Orr|max@example.com|inactive"}},
		"klum.yaml": {
			[]string{"kira|edit in [books]|Role keys in [music]", "kurt", "kyle|inactive|view everywhere"},
			[]string{"contextNamespace", `"*" is left out`, "no namespace or no role", `"spec.ClusterRoles" is ignored`, "default role", "skipped: Kubeconfig"},
		},
		"kubeuser.yaml": {
			[]string{"ulla|view everywhere|Role keys in [books]|edit in [music]", "uwe|until 2020-01-04 00:00:00|view everywhere"},
			[]string{"auth has no equivalent", "User uwe (document 2): the certificate is not renewed"},
		},
		"rbac-manager.yaml": {
			[]string{
				"Group store-clerks|User cal@example.com|edit in [books]|view by {map[floor:ground] []}",
				"Group store-robots|Group oidc:robots|view by {map[] [{floor NotIn [ground]} {kubernetes.io/metadata.name Exists []}]}",
				"Group store-auditors|view in [*]", "ci.books|in store-robots", "ci.music|in store-auditors",
			},
			[]string{`"system:authenticated" is left out`, `role "keys" is left out`, `namespace "films" is left out`, "imagePullSecrets", "never matches kube-*"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := read(t, fixture(name), map[string]ReadOptions{"people.csv": withAdmins}[name])
			wantObjects(t, b, want.objects...)
			wantText(t, strings.Join(b.Notices(), "\n"), want.notices...)
		})
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	clean := fixture("people.csv")
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	header, rows, _ := strings.Cut(clean, "\n")
	for name, file := range map[string]string{
		"semicolons":        "sep=;\n" + swap(", ", ", ", ",", ";", "web;ops", "web,ops"),
		"tabs":              swap(", ", ", ", ",", "\t"),
		"BOM and CRLF":      "\ufeff" + swap("\n", "\r\n"),
		"old Mac line ends": swap("\n", "\r"),
		"UTF-16":            encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"decomposed":        norm.NFD.String(clean),
		"titles":            "Staff \"2027\" list\nEmail,it@example.com\n,,\n" + clean,
		"header spelling":   "User Name, Full name ,E-Mail,Phone,Is admin?,Active (yes/no),GROUPS,\"End\ndate\"\n" + rows,
		"empty rows":        swap("\n", "\n,,,\n  \n"),
		"padding":           swap(", ", ", ", ",", " , ", "mei,", "\u00a0Mei\u200b,"),
		"other words":       swap("true", "Yes", "false", "0"),
		"short rows":        swap(",,\n", "\n"),
		"day first":         swap("2030-01-31", "31.01.2030"),
		"month name":        swap("2030-01-31", `"Jan 31, 2030"`),
		"placeholders":      swap(",,\n", ",-,N/A\n"),
		"guarded number":    swap("0031 20 555 0100", `="0031 20 555 0100"`),
		"named address":     swap("mei@example.com", "Mei <mei@example.com>"),
		"joined exports":    clean + header + "\n" + rows,
		"total":             clean + "Total,3\n",
	} {
		t.Run(name, func(t *testing.T) { wantObjects(t, read(t, file, withAdmins), threePeople...) })
	}
}

func TestOddButClear(t *testing.T) {
	for file, want := range map[string]string{
		"email\nJo@example.com\n":                                  "jo|Jo@example.com",
		"username,nickname\nbob,Robert \"Bob\" Day\n":              `bob|Robert "Bob" Day`,
		"username,role,Admin (Jira),is_admin_x\njo,admin,yes,1\n":  "jo",
		"username,active,suspended\njo,yes,yes\n":                  "jo|inactive",
		"username,expires\njo,30d\n":                               "jo|until 2027-02-01 14:00:00",
		"user.login,user.firstName,user.status\njo@a.b,Jo,ACTIVE":  "jo|Jo|jo@a.b",
		"Nom [displayName],Compte [userPrincipalName]\nJo,jo@a.b":  "jo|Jo|jo@a.b",
		"Email Address [Required];Org Unit Path\njo@example.com;/": "jo|jo@example.com",
	} {
		wantObjects(t, read(t, file, ReadOptions{}), want)
	}
	wantObjects(t, read(t, "username,groups\njo,web\n", ReadOptions{Groups: []string{"web", "staff"}}), "jo|in web|in staff")
}

func TestRowTakenForHeaderIsNotQuoted(t *testing.T) {
	for _, row := range []string{"user,hunter2", "hunter2,email", "user,Password-hunter2", "user,admin(hunter2)", "user,tel[hunter2", "user,hunter2[tel]"} {
		b, err := Read(strings.NewReader(row+"\nbob,8.61E+12\n"), ReadOptions{})
		if b == nil {
			t.Fatalf("%s: %v", row, err)
		}
		wantText(t, fmt.Sprint(b.Notices(), err), "row ")
	}
	wantRefusal(t, "jo@example.com,user,hunter2\nbo@example.com,admin,hunter2\n", ReadOptions{}, "needs a header row")
}

func TestEncoding(t *testing.T) {
	const file = "username,nickname\nrene,René\n"
	for name, e := range map[string]encoding.Encoding{"windows-1252": charmap.Windows1252, "utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)} {
		wantRefusal(t, encode(e, file), ReadOptions{}, "--encoding")
		wantObjects(t, read(t, encode(e, file), ReadOptions{Encoding: name}), "rene|René")
	}
	wantRefusal(t, "\ufeff"+encode(charmap.Windows1252, file), ReadOptions{}, "line 2", "--encoding")
	wantRefusal(t, file, ReadOptions{Encoding: "klingon"}, "--encoding")
}

func TestRefusals(t *testing.T) {
	const (
		klum       = "apiVersion: klum.cattle.io/v1alpha1\nkind: User\nmetadata: {name: jo}\nspec: "
		definition = "apiVersion: rbacmanager.reactiveops.io/v1beta1\nkind: RBACDefinition\nmetadata: {name: d}\nrbacBindings: "
	)
	for _, c := range [][]string{
		{"", "empty"},
		{"username\n", "nobody"},
		{"name,password\nJo,hunter2\n", "no column to take a name from"},
		{"username,expires,is_admin\na,03/04/2027,\n\nb,,maybe\nc d,47000,\n", "row 2: expires", "day or the month", `row 4: is_admin: "maybe"`, "row 5: expires", `row 5: "c d"`},
		{"email\njo@example.com\nJO@example.org\n", "row 2 and row 3", `"jo"`},
		{"email\njo_x@example.com\njo-x@example.com\n", "row 2 and row 3"},
		{"username,is_admin\njo,no\njo,yes\n", "row 2 and row 3"},
		{"username,status\njo,1\n", "not a known status"},
		{"username,is_active\njo,#REF!\n", "formula's error"},
		{"username,tel\njo,8.61E+12\n", "rounded"},
		{"username,email\njo,none\n", "not one email address"},
		{"username,nickname\n,Jo\n", "row 2: there is no username"},
		{"username\ndefault\n", "belongs to Kubernetes"},
		{"email\nzoë@example.com\n", "gives no valid name"},
		{"username,groups\njo,web team\n", "cannot name a Group"},
		{"username,nickname\njo,\x1b[2J\n", "control character"},
		{"username,nickname\njo," + strings.Repeat("é", 257), "257 characters in the nickname"},
		{"username,admin,is_admin\njo,no,yes\n", "more than one column"},
		{"username,email,E-mail\njo,a@b,c@d\n", "two columns"},
		{"login,Konto [accountEnabled]\njo,yes\n", "active or blocked"},
		{"username,nickname,password,is_admin\njo,Day, Jo,hunter2,no\n", "row 2: it has more cells"},
		{"username,email,password\njo,hunter2\n", "row 2: it has 2 of the header's 3 cells"},
		{"username,nickname\na,\"Al\nb,Bo\nc,Cy\n", "row 2: a quote"},
		{"username\n" + strings.Repeat(",", 2000), "1,024 columns"},
		{"\xd0\xcf\x11\xe0", "xls"},
		{klum + "{clusterRoles: view}", "User jo", "clusterRoles"},
		{klum + "{clusterRoles: [a/b]}", `"a/b" cannot name a role`},
		{klum + "{}\n---\n" + klum + "{enabled: false}", "document 1", "document 2", "both would be"},
		{klum + "[", "document 1", "yaml"},
		{definition + "[{name: b, roleBindings: [{clusterRole: admin, namespaceSelector: {}}]}]", "a namespace or namespaceSelector"},
		{definition + "[{name: b, roleBindings: [{role: r, namespaceSelector: {matchExpressions: [{key: k, operator: In}]}}]}]", "namespaceSelector: "},
		{definition + "[{name: a.b}, {name: a-b}]", `both would be the Group "d-a-b"`},
	} {
		t.Run(c[1], func(t *testing.T) { wantRefusal(t, c[0], ReadOptions{}, c[1:]...) })
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	var file strings.Builder
	file.WriteString("username\n")
	for i := range batch.MaxEntries {
		fmt.Fprintf(&file, "u%d\n", i)
	}
	if b := read(t, file.String(), ReadOptions{}); len(b.Users) != batch.MaxEntries {
		t.Errorf("read %d people", len(b.Users))
	}
	wantRefusal(t, file.String()+"more\n", ReadOptions{}, "100,000")
	wantRefusal(t, strings.Repeat("---\napiVersion: v1\nkind: X\n", batch.MaxEntries+2), ReadOptions{}, "100,000")
	_, err := Read(endless{}, ReadOptions{})
	wantText(t, fmt.Sprint(err), "64 MiB")
}

func TestManyNamespacesAndOddRoles(t *testing.T) {
	long := strings.Repeat("r", 100)
	file := "apiVersion: klum.cattle.io/v1alpha1\nkind: User\nmetadata: {name: jo}\nspec:\n  clusterRoles: ['a:b', a-b, '::', " + long + "1, " + long + "2]\n  roles:\n"
	for i := range 2 * 130 {
		file += fmt.Sprintf("  - {namespace: n%d, clusterRole: edit}\n", i%130)
	}
	b := read(t, file, ReadOptions{})
	checkSound(t, b)
	var sizes []int
	for _, grant := range b.Users[0].Grants {
		sizes = append(sizes, len(grant.Namespaces))
	}
	if diff := cmp.Diff([]int{0, 0, 0, 0, 0, 64, 64, 2}, sizes); diff != "" {
		t.Errorf("namespaces in each grant (-want +got):\n%s", diff)
	}
}

func TestBareDateIncludesItsDayInUTC(t *testing.T) {
	b := read(t, "username,expires\njo,2027-03-01\n", ReadOptions{})
	wantObjects(t, b, "jo|until 2027-03-01 23:59:59")
	wantText(t, strings.Join(b.Notices(), "\n"), "read in UTC")
}

func TestManyNamespaces(t *testing.T) {
	klum := func(count int) string {
		var file strings.Builder
		file.WriteString(`{"apiVersion": "klum.cattle.io/v1alpha1", "kind": "User", "metadata": {"name": "jo"}, "spec": {"roles": [`)
		for i := range count {
			fmt.Fprintf(&file, `{"role": "r", "namespace": "n%d"},`, i)
		}
		return file.String() + `{"role": "r", "namespace": "n0"}]}}`
	}
	var got []string
	for _, grant := range read(t, klum(130), ReadOptions{}).Users[0].Grants {
		got = append(got, fmt.Sprint(grant.Name, " ", len(grant.Namespaces)))
	}
	if diff := cmp.Diff([]string{"klum:r:role 64", "klum:r:role:2 64", "klum:r:role:3 2"}, got); diff != "" {
		t.Error(diff)
	}
	// Searching every earlier grant for each namespace would take minutes.
	wantRefusal(t, klum(128_000), ReadOptions{}, "2000 grants")
}
