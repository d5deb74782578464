package importer

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/safetext"
)

var grantName = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_.:]{0,61}[A-Za-z0-9])?$`)

// checkSound holds an accepted file to what is true of every one: its objects are well formed, and
// importing it again changes nothing.
func checkSound(t *testing.T, b *batch.Batch) {
	t.Helper()
	existing := Existing{Users: map[string]*adminv1.User{}, Groups: map[string]*adminv1.Group{}}
	for _, object := range NewPlan(b, Existing{}, Rules{Now: now}).Objects() {
		var name string
		var grants []adminv1.Grant
		switch o := object.(type) {
		case *adminv1.User:
			existing.Users[o.Name], name, grants = o, o.Name, o.Spec.Grants
			if text := o.Spec.Nickname + o.Spec.Email + o.Spec.Tel; safetext.Line(text) != text {
				t.Errorf("%s has the text %q", name, text)
			}
		case *adminv1.Group:
			existing.Groups[o.Name], name, grants = o, o.Name, o.Spec.Grants
		}
		if !validation.IsName(name) {
			t.Errorf("the name %q was accepted", name)
		}
		seen := sets.New[string]()
		for _, g := range grants {
			oneScope := g.ClusterWide != (g.Namespaces != nil) != (g.NamespaceSelector != nil)
			if !grantName.MatchString(g.Name) || seen.Has(g.Name) || !oneScope || (g.Role == "") == (g.ClusterRole == "") {
				t.Errorf("%s has the grant %+v", name, g)
			}
			seen.Insert(g.Name)
		}
	}
	again := NewPlan(b, existing, Rules{Now: now})
	if err := again.Err(); err != nil {
		t.Errorf("importing again: %v", err)
	}
	for _, c := range again.users {
		if c.action != Unchanged {
			t.Errorf("importing again changes %s to %s", describe(c.before), describe(c.after))
		}
	}
	for _, c := range again.groups {
		if c.action != Unchanged {
			t.Errorf("importing again changes %s to %s", describe(c.before), describe(c.after))
		}
	}
}

func fuzz(f *testing.F, wrap func(string) string) {
	f.Fuzz(func(t *testing.T, input string) {
		if b, err := Read(strings.NewReader(wrap(input)), ReadOptions{Now: now}); err == nil {
			checkSound(t, b)
		}
	})
}

func fuzzFixtures(f *testing.F, names ...string) {
	for _, name := range names {
		f.Add(strings.Replace(fixture(name), "true,true", "false,true", 1)) // An administrator would be refused.
	}
	fuzz(f, func(file string) string { return file })
}

func FuzzText(f *testing.F) {
	fuzzFixtures(f, "people.csv", "entra-create.csv", "entra-download.csv", "google.csv", "okta.csv")
}

func FuzzManifests(f *testing.F) { fuzzFixtures(f, "klum.yaml", "kubeuser.yaml", "rbac-manager.yaml") }

// FuzzWorkbook changes the sheet inside the archive, since a changed archive only fails its checksum.
func FuzzWorkbook(f *testing.F) {
	withSheetXML(func(xml string) string {
		f.Add(xml)
		for _, cells := range []string{"I4:I7", "I7:I4", "A1:XFD1048576", "I0:I7", "I4"} {
			merged := strings.Replace(xml, "</sheetData>", `</sheetData><mergeCells><mergeCell ref="`+cells+`"/><mergeCell ref="C4:C5"/></mergeCells>`, 1)
			f.Add(merged)
			for _, change := range [][2]string{
				{`r="7"`, `r="-7"`}, {`r="7"`, `r="0"`}, {`r="7"`, `r="2"`}, {`r="7"`, `r="9999999999"`},
				{`r="B7"`, `r="XFD7"`}, {`r="B7"`, `r="B9"`}, {`r="C7"`, `r="A7" s="-1"`}, {`<v>1</v>`, `<v>-1</v>`},
			} {
				f.Add(strings.Replace(merged, change[0], change[1], 1))
			}
		}
		return xml
	})
	fuzz(f, func(xml string) string { return withSheetXML(func(string) string { return xml }) })
}
