package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
)

func TestPutGrant(t *testing.T) {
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
		have       grants
		give, want adminv1.Grant
		at         int
		error      string
	}{
		"the same":                   {have: grants{grant("view", 0, "")}, give: grant("view", 0, "")},
		"a renewal keeps the reason": {have: grants{grant("view", 1, "INC-1")}, give: grant("view", 4, ""), want: grant("view", 4, "INC-1")},
		"over an ended one":          {have: grants{grant("view", -1, "old")}, give: grant("edit", 0, ""), want: grant("edit", 0, "")},
		"temporary to permanent":     {have: grants{grant("view", 1, "")}, give: grant("view", 0, ""), error: ErrDiffers.Error()},
		"permanent to temporary":     {have: grants{grant("view", 0, "")}, give: grant("view", 1, ""), error: ErrDiffers.Error()},
		"another role":               {have: grants{grant("view", 1, "")}, give: grant("edit", 1, ""), error: ErrDiffers.Error()},
		"full, with an ended one":    {have: full(grant("view", -1, "")), give: grant("edit", 1, ""), want: grant("edit", 1, ""), at: 63},
		"full":                       {have: full(grant("view", 1, "")), give: grant("edit", 1, ""), error: "the most"},
	} {
		got, want := slices.Clone(c.have), slices.Clone(c.have)
		if c.want.Name != "" {
			want[c.at] = c.want
		}
		_, err := PutGrant(&got, c.give, false, now)
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(err), c.error) {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestJoin(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	member := func(hours int) adminv1.Membership {
		if hours == 0 {
			return adminv1.Membership{Name: "web"}
		}
		return adminv1.Membership{Name: "web", ExpiresAt: &metav1.Time{Time: now.Add(time.Duration(hours) * time.Hour)}}
	}
	for name, c := range map[string]struct {
		have, give, want int
		overwrite        bool
		err              error
	}{
		"the same":               {},
		"a renewal":              {have: 1, give: 4, want: 4},
		"over an ended one":      {have: -1},
		"temporary to permanent": {have: 1, want: 1, err: ErrDiffers},
		"permanent to temporary": {give: 1, err: ErrDiffers},
		"overwritten":            {give: 1, want: 1, overwrite: true},
	} {
		user := &adminv1.User{Spec: adminv1.UserSpec{Groups: []adminv1.Membership{member(c.have)}}}
		err := Join(user, member(c.give), c.overwrite, now)
		if diff := cmp.Diff([]adminv1.Membership{member(c.want)}, user.Spec.Groups); diff != "" || !errors.Is(err, c.err) {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
