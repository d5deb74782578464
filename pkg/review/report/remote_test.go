package report

import (
	"io"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/review"
)

func TestEveryFormatSaysWhichMembersHaveConfirmed(t *testing.T) {
	user := func(name string, active bool) adminv1.User {
		return adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.DefaultDirectory, Name: name, ResourceVersion: "5"}, Spec: adminv1.UserSpec{
			IsActive:     &active,
			RemoteGrants: []adminv1.RemoteGrant{{Grant: adminv1.Grant{Name: "work", ClusterRole: "edit", Namespaces: []string{"web"}}, Clusters: []string{"*"}}},
		}}
	}
	cluster := func(name, seen string) adminv1.MemberCluster {
		return adminv1.MemberCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: adminv1.MemberClusterStatus{Seen: adminv1.SeenChanges{Users: seen}}}
	}
	r := New(review.Reviewer{Directory: adminv1.DefaultDirectory, Now: time.Now(), Objects: &review.Objects{
		Users: []adminv1.User{user("lena", true), user("leaver", false)}, Members: []adminv1.MemberCluster{cluster("prod", "5"), cluster("staging", "4")},
	}}, "https://hub.example.com", review.Scope{})
	for _, format := range []struct {
		write   func(io.Writer) error
		phrases []string
	}{
		{r.WriteCSV, []string{"edit,web,Confirmed,", "edit,web,Unconfirmed,", ",prod,staging\n", ",staging,staging\n", ",,staging\n"}},
		{r.WriteYAML, []string{"remoteAccess:", `- cluster: "prod"`, "unconfirmed:"}},
		{r.WriteJSON, []string{`"state": "Unconfirmed"`, `"where": "web"`}},
		{r.WriteHTML, []string{`["prod: web"]`, `"unconfirmed":["staging"]`}},
	} {
		var out strings.Builder
		if err := format.write(&out); err != nil {
			t.Fatal(err)
		}
		for _, phrase := range format.phrases {
			if !strings.Contains(out.String(), phrase) {
				t.Errorf("%q is not in:\n%.3000s", phrase, out.String())
			}
		}
	}
}
