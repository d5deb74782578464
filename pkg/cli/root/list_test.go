package root

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
)

func TestList(t *testing.T) {
	now := time.Date(2027, 6, 1, 12, 0, 0, 0, time.UTC)
	day := func(offset int) *metav1.Time { return &metav1.Time{Time: now.AddDate(0, 0, offset)} }
	user := func(name string, spec adminv1.UserSpec, signIn adminv1.SignInStatus) *adminv1.User {
		return &adminv1.User{
			ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: name, CreationTimestamp: *day(-400)}, Spec: spec,
			Status: adminv1.UserStatus{SignIn: &signIn, Conditions: []metav1.Condition{{Type: "Ready", Status: "True", Reason: "Ready"}}},
		}
	}
	web := []adminv1.Membership{{Name: "web"}, {Name: "ended", ExpiresAt: day(-1)}}
	clients := &cli.Clients{Kube: kubefake.NewClientset(), Roster: rosterfake.NewSimpleClientset(
		user("busy", adminv1.UserSpec{Groups: web, IsAdmin: true, Nickname: "B\x1b[2J"}, adminv1.SignInStatus{Password: true, Code: true, LastSignInAt: day(-3)}),
		user("idle", adminv1.UserSpec{ExpiresAt: day(30)}, adminv1.SignInStatus{Password: true, LastSignInAt: day(-200)}),
		user("left", adminv1.UserSpec{Groups: web, IsActive: ptr.To(false)}, adminv1.SignInStatus{Password: true, LastSignInAt: day(-200)}),
		user("new", adminv1.UserSpec{}, adminv1.SignInStatus{InviteExpiresAt: day(2)}),
	)}
	for line, want := range map[string]string{
		"list": `NAME   STATUS          GROUPS   SIGNS IN WITH              LAST SEEN      EXPIRES      NICKNAME
busy   Active, admin   web      password and code          3 days ago     -            B\x1b[2J
idle   Active          -        password                   200 days ago   2027-07-01   -
left   Inactive        web      password                   200 days ago   -            -
new    Active          -        invited until 2027-06-03   never          -            -
`,
		"list -o name --group web": "busy\nleft\n",
		"list -o name --idle 90d":  "idle\nnew\n",
		"list -o name --invited":   "new\n",
		"list -o json -n empty":    "[]\n",
		"list -o name --group=":    "",
	} {
		streams, _, out, errOut := genericiooptions.NewTestIOStreams()
		env := cli.NewEnv(streams)
		env.Now, env.Clients = func() time.Time { return now }, func() (*cli.Clients, error) { return clients, nil }
		if code := Run(t.Context(), env, strings.Fields(line)); out.String() != want || (code == 0) != (want != "") {
			t.Errorf("%s: exit code %d\n%s%s", line, code, out, errOut)
		}
	}
}
