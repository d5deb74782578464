package people

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
)

func TestPut(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	grant := func(role string, hours int, reason string) adminv1.Grant {
		g := adminv1.Grant{Name: "g", ClusterRole: role, Namespaces: []string{"a"}, Reason: reason}
		if hours != 0 {
			g.ExpiresAt = &metav1.Time{Time: now.Add(time.Duration(hours) * time.Hour)}
		}
		return g
	}
	full := func(last adminv1.Grant) []adminv1.Grant {
		grants := make([]adminv1.Grant, validation.MaxGrants)
		grants[validation.MaxGrants-1] = last
		for i := range grants {
			grants[i].Name = fmt.Sprint(i)
		}
		return grants
	}
	type grants = []adminv1.Grant
	for name, c := range map[string]struct {
		have        grants
		give, want  adminv1.Grant
		path, error string
	}{
		"the same":                   {have: grants{grant("view", 0, "")}, give: grant("view", 0, "")},
		"a renewal keeps the reason": {have: grants{grant("view", 1, "INC-1")}, give: grant("view", 4, ""), want: grant("view", 4, "INC-1"), path: "/spec/grants/0"},
		"over an ended one":          {have: grants{grant("view", -1, "old")}, give: grant("edit", 0, ""), want: grant("edit", 0, ""), path: "/spec/grants/0"},
		"temporary to permanent":     {have: grants{grant("view", 1, "")}, give: grant("view", 0, ""), error: "--overwrite"},
		"permanent to temporary":     {have: grants{grant("view", 0, "")}, give: grant("view", 1, ""), error: "--overwrite"},
		"another role":               {have: grants{grant("view", 1, "")}, give: grant("edit", 1, ""), error: "--overwrite"},
		"full, with an ended one":    {have: full(grant("view", -1, "")), give: grant("edit", 1, ""), want: grant("edit", 1, ""), path: "/spec/grants/63"},
		"full":                       {have: full(grant("view", 1, "")), give: grant("edit", 1, ""), error: "the most"},
	} {
		o := &grantOptions{change: change{Env: &cli.Env{Now: func() time.Time { return now }}}, grant: c.give}
		got, err := o.put(&adminv1.User{Spec: adminv1.UserSpec{Grants: c.have}})
		var want []operation
		if c.path != "" {
			want = []operation{{"replace", c.path, c.want}}
		}
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(err), c.error) {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

// A grant's selector must pick the namespaces that kubectl's would.
func FuzzSelector(f *testing.F) {
	for _, text := range []string{"team=web", "team=db,team=web", "team in (web,db),tier!=prod", "team,!tier", "team=", "team=web,tier notin (a)", "tier>1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		selector, err := parseSelector(text)
		if err != nil {
			return
		}
		stock, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, set := range []labels.Set{{}, {"team": ""}, {"team": "web"}, {"team": "db"}, {"team": "web", "tier": "prod"}} {
			namespaces := []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: set}}}
			policy := access.Policy{Cluster: anyRole{access.NewSnapshot(nil, namespaces, nil, nil)}}
			targets := policy.Targets(access.Claim{Grant: &adminv1.Grant{ClusterRole: "view", NamespaceSelector: selector}})
			if got := len(targets) > 0; got != stock.Matches(set) {
				t.Errorf("%q on %v gives %t", text, set, got)
			}
		}
	})
}

type anyRole struct{ *access.Snapshot }

func (anyRole) HasClusterRole(string) bool { return true }
