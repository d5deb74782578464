package edit

import (
	"errors"
	"fmt"
	"testing"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestAGrantMovesBetweenClustersOnlyWithOverwrite(t *testing.T) {
	user := &adminv1.User{}
	grants, work := UserGrants(user), adminv1.Grant{Name: "work", ClusterRole: "edit", Namespaces: []string{"web"}}
	for i, step := range []struct {
		clusters                     []string
		overwrite, replaced, differs bool
		want                         string
	}{
		{clusters: []string{"prod"}, want: "0 [[prod]]"},
		{clusters: []string{"prod"}, want: "0 [[prod]]"},
		{clusters: []string{"staging"}, differs: true, want: "0 [[prod]]"},
		{differs: true, want: "0 [[prod]]"},
		{clusters: []string{"staging"}, overwrite: true, replaced: true, want: "0 [[staging]]"},
		{overwrite: true, replaced: true, want: "1 []"},
		{clusters: []string{"prod"}, differs: true, want: "1 []"},
		{clusters: []string{"prod"}, overwrite: true, replaced: true, want: "0 [[prod]]"},
	} {
		replaced, err := grants.Put(work, step.clusters, step.overwrite, time.Now())
		var clusters [][]string
		for _, grant := range user.Spec.RemoteGrants {
			clusters = append(clusters, grant.Clusters)
		}
		if have := fmt.Sprint(len(user.Spec.Grants), clusters); have != step.want || replaced != step.replaced || errors.Is(err, ErrDiffers) != step.differs {
			t.Fatalf("step %d: have %s, replaced %t and %v; want %+v", i, have, replaced, err, step)
		}
	}
	user.Spec.Grants = []adminv1.Grant{work}
	if err := grants.Drop("work"); err != nil || len(grants.Names()) > 0 {
		t.Fatalf("have %v and %v after dropping a name that is in both lists", grants.Names(), err)
	}
}
