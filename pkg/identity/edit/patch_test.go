package edit

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestOnlyTheDifferenceIsSent(t *testing.T) {
	before := &adminv1.User{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"kept": "1"}},
		Spec: adminv1.UserSpec{Tel: "1", Grants: []adminv1.Grant{
			{Name: "a", Role: "r"}, {Name: "b", Role: "r", Namespaces: []string{"x", "y"}}, {Name: "c", Role: "r"},
		}},
	}
	for want, change := range map[string]func(*adminv1.User){
		`null`:                                 func(*adminv1.User) {},
		`[{"op":"remove","path":"/spec/tel"}]`: func(u *adminv1.User) { u.Spec.Tel = "" },
		`[{"op":"add","path":"/spec/isActive","value":false}]`:                              func(u *adminv1.User) { SetActive(u, false) },
		`[{"op":"add","path":"/metadata/annotations/a~1b~0","value":""}]`:                   func(u *adminv1.User) { u.Annotations["a/b~"] = "" },
		`[{"op":"add","path":"/spec/groups","value":[{"name":"web"}]}]`:                     func(u *adminv1.User) { u.Spec.Groups = []adminv1.Membership{{Name: "web"}} },
		`[{"op":"add","path":"/spec/grants/1/namespaces","value":["y"]}]`:                   func(u *adminv1.User) { u.Spec.Grants[1].Namespaces = []string{"y"} },
		`[{"op":"remove","path":"/spec/grants/2"},{"op":"remove","path":"/spec/grants/0"}]`: func(u *adminv1.User) { u.Spec.Grants = u.Spec.Grants[1:2] },
		`[{"op":"remove","path":"/spec/grants/0"},{"op":"add","path":"/spec/grants/-","value":{"name":"d"}}]`: func(u *adminv1.User) {
			u.Spec.Grants[0] = adminv1.Grant{Name: "d"}
		},
	} {
		after := before.DeepCopy()
		change(after)
		p, err := diff(before, after)
		if err != nil {
			t.Fatal(err)
		}
		got, err := json.Marshal(p.operations)
		if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
			t.Error(err, diff)
		}
	}
}
