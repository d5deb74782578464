package root

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

const directory = adminv1.DefaultDirectory

// fakeCluster has no controller.
type fakeCluster struct{ *cli.Clients }

func newFakeCluster(user *adminv1.User, objects ...runtime.Object) fakeCluster {
	objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: directory}})
	roster := rosterfake.NewSimpleClientset(user)
	// A fake would store a dry run.
	roster.PrependReactor("patch", "users", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return len(action.(clienttesting.PatchActionImpl).PatchOptions.DryRun) > 0, user, nil
	})
	return fakeCluster{&cli.Clients{Config: &rest.Config{}, Kube: kubefake.NewClientset(objects...), Roster: roster}}
}

// run returns the path of a file that holds standard output, and was open to others before.
func (c fakeCluster) run(t *testing.T, line, stdin string) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	must(t, err)
	defer out.Close()
	must(t, out.Chmod(0o644))
	var stderr strings.Builder
	env := cli.NewEnv(genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: out, ErrOut: &stderr})
	env.Clients = func() (*cli.Clients, error) { return c.Clients, nil }
	if code := Run(t.Context(), env, strings.Fields(line)); code != 0 {
		t.Fatalf("%s: exit code %d: %s", line, code, &stderr)
	}
	return out.Name()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func jo(spec adminv1.UserSpec) *adminv1.User {
	return &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: "jo", UID: "present"}, Spec: spec}
}

func TestWhichServiceAccountsGo(t *testing.T) {
	active, suspended, earlier := jo(adminv1.UserSpec{IsActive: ptr.To(true)}), jo(adminv1.UserSpec{IsActive: ptr.To(false)}), jo(adminv1.UserSpec{})
	expired := jo(adminv1.UserSpec{ExpiresAt: ptr.To(metav1.Unix(1, 0))})
	earlier.UID = "earlier"
	foreign := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: "jo"}}
	for name, c := range map[string]struct {
		line  string
		user  *adminv1.User
		sa    *corev1.ServiceAccount
		stays bool
	}{
		"an earlier User's":       {"suspend jo", active, account.New(earlier), false},
		"someone else's":          {"suspend jo", active, foreign, true},
		"left from a suspension":  {"import - --reactivate", suspended, account.New(suspended), false},
		"left from an expiry":     {"import - --reactivate", expired, account.New(expired), false},
		"in use during an import": {"import - --reactivate", active, account.New(active), true},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newFakeCluster(c.user, c.sa)
			cluster.run(t, c.line, "username,expires\njo,never\n")
			sa, err := cluster.Account(t.Context(), c.user)
			must(t, err)
			if stays := sa != nil; stays != c.stays {
				t.Errorf("the ServiceAccount stays: %t, want %t", stays, c.stays)
			}
		})
	}
}

func TestImportedFormulaStaysText(t *testing.T) {
	cluster := newFakeCluster(jo(adminv1.UserSpec{}))
	must(t, invite.Publish(t.Context(), cluster.Kube.CoreV1(), directory, "https://login.example.com"))
	links := cluster.run(t, "import - --invite", "userPrincipalName,displayName\nivy@example.com,=Ivy\n")
	user, err := cluster.Roster.AdminV1().Users(directory).Get(t.Context(), "ivy", metav1.GetOptions{})
	must(t, err)
	if user.Spec.Nickname != "=Ivy" {
		t.Errorf("the stored nickname is %q", user.Spec.Nickname)
	}
	for path, column := range map[string]int{links: 1, cluster.run(t, "report -o csv", ""): 2} {
		data, err := os.ReadFile(path)
		must(t, err)
		rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
		if err != nil || len(rows) < 2 || rows[1][column] != "'=Ivy" {
			t.Errorf("the nickname is not guarded in %q: %v", rows, err)
		}
	}
	info, err := os.Stat(links)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the file of links has the mode %v", info.Mode())
	}
}
