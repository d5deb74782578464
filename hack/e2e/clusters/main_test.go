// Package clusters tests a hub and two members on real control planes. Real tokens judge what people hold.
// Tests that disturb the clusters run one at a time and mend what they broke. The others then run together.
package clusters

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
)

const dir = harness.Directory

var (
	memberServers = flag.String("member-servers", "", "Two folders, separated by a comma, with the members' kube-apiserver and kube-controller-manager.")

	hub, east, west = &cluster{name: "hub"}, &cluster{name: "east"}, &cluster{name: "west"}
	pluginPath      = sync.OnceValues(func() (string, error) { return controlplane.Build("kubectl-roster") })
	must            = harness.Must
)

type cluster struct {
	*harness.Cluster
	name string
	// link carries all that the hub sends to this cluster. People's tokens go straight there.
	link    *relay
	metrics string
}

func TestMain(m *testing.M) {
	err := flag.Set("test.parallel", "16")
	flag.Parse()
	code := 1
	if err = errors.Join(err, start(context.Background())); err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	for _, c := range []*cluster{hub, east, west} {
		if c.Cluster == nil {
			continue
		}
		if c.Controller != nil {
			if c.Controller.Kill(); code != 0 {
				fmt.Fprintf(os.Stderr, "end of the log of %s's controller:\n%s\n", c.name, c.Controller.Tail())
			}
		}
		c.Stop()
	}
	os.Exit(code)
}

func start(ctx context.Context) error {
	eastServers, westServers, _ := strings.Cut(*memberServers, ",")
	var all errgroup.Group
	all.Go(func() error { _, err := pluginPath(); return err })
	for c, options := range map[*cluster]controlplane.Options{
		hub: {}, east: {Servers: eastServers},
		west: {Servers: westServers, APIServerFlags: []string{"--service-account-max-token-expiration=24h"}},
	} {
		all.Go(func() error { return c.start(ctx, options) })
	}
	if err := all.Wait(); err != nil {
		return err
	}
	for _, c := range []*cluster{east, west} {
		if out, code := hub.roster(ctx, c.joinArgs()...); code != 0 {
			return errors.New(out)
		}
	}
	return nil
}

func (c *cluster) start(ctx context.Context, options controlplane.Options) error {
	cp, err := controlplane.Start(ctx, options)
	if err != nil {
		return err
	}
	c.Cluster = &harness.Cluster{ControlPlane: cp}
	if err := cp.Install(ctx); err != nil {
		return err
	}
	if c.link, err = startRelay(strings.TrimPrefix(cp.Config.Host, "https://")); err != nil {
		return err
	}
	if c.metrics, err = controlplane.ReserveAddress(); err != nil {
		return err
	}
	return c.startController(ctx)
}

func (c *cluster) startController(ctx context.Context) (err error) {
	c.Controller, err = c.StartController(ctx, "--name-hold=11s", "--metrics-bind-address="+c.metrics)
	return err
}

// killController returns a function that starts it again. The end of the test does so at the latest.
func (c *cluster) killController(t testing.TB) func() {
	c.Controller.Kill()
	restart := sync.OnceFunc(func() { must(t, c.startController(context.Background())) })
	t.Cleanup(restart)
	return restart
}

// cutLink is killController for the hub's way to this cluster.
func (c *cluster) cutLink(t testing.TB) func() {
	c.link.setCut(true)
	mend := sync.OnceFunc(func() { c.link.setCut(false) })
	t.Cleanup(mend)
	return mend
}

func (c *cluster) joinArgs(more ...string) []string {
	return append([]string{"cluster", "add", c.name, "--member-kubeconfig", c.Kubeconfig, "--cluster-url", c.link.url(), "--timeout=90s"}, more...)
}

// roster runs the plugin as the cluster's administrator.
func (c *cluster) roster(ctx context.Context, args ...string) (out string, code int) {
	path, err := pluginPath()
	if err != nil {
		return err.Error(), -1
	}
	printed, err := c.Command(ctx, filepath.Clean(path), args...).CombinedOutput()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return string(printed), exit.ExitCode()
	} else if err != nil {
		return err.Error(), -1
	}
	return string(printed), 0
}

// expect runs the plugin, and checks its exit code and that it printed each phrase.
func (c *cluster) expect(t testing.TB, code int, args []string, phrases ...string) string {
	t.Helper()
	out, exit := c.roster(t.Context(), args...)
	if exit != code || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(out, phrase) }) {
		t.Fatalf("%q on %s: want exit code %d and %q, have %d and:\n%s", args, c.name, code, phrases, exit, out)
	}
	return out
}

// refuses runs kubectl, which must fail with the phrase.
func (c *cluster) refuses(t testing.TB, stdin, phrase string, args ...string) {
	t.Helper()
	if out, err := c.Kubectl(t.Context(), stdin, args...); err == nil || !strings.Contains(out, phrase) {
		t.Errorf("%q on %s: want a refusal with %q, have %s", args, c.name, phrase, out)
	}
}

// helpDesk gives a name Roster's role for a help desk, and returns the flag that acts as it.
func (c *cluster) helpDesk(t testing.TB, name string) string {
	t.Helper()
	c.Run(t, "create", "clusterrolebinding", name, "--clusterrole=roster-help-desk", "--user="+name)
	harness.Eventually(t, func() error { _, err := c.Kubectl(t.Context(), "", "get", "ruser", "-A", "--as="+name); return err })
	return "--as=" + name
}

var words = strings.Fields

// user returns nil if there is none.
func (c *cluster) user(t testing.TB, name string) *adminv1.User {
	t.Helper()
	user, err := c.Roster.AdminV1().Users(dir).Get(t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(t, err)
	return user
}

// waitUser waits until the User, which may be nil, is as wanted.
func (c *cluster) waitUser(t testing.TB, name string, wanted func(*adminv1.User) bool) {
	t.Helper()
	harness.Eventually(t, func() error {
		if user := c.user(t, name); !wanted(user) {
			return fmt.Errorf("%s in %s is %+v", name, c.name, user)
		}
		return nil
	})
}

func absent(user *adminv1.User) bool { return user == nil }

// waitMember waits until a member's Ready has the reason, unless that is "", and its status has each phrase.
func waitMember(t testing.TB, name, reason string, phrases ...string) (cluster *adminv1.MemberCluster) {
	t.Helper()
	harness.Eventually(t, func() (err error) {
		if cluster, err = hub.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace).Get(t.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		ready, text := meta.FindStatusCondition(cluster.Status.Conditions, adminv1.ConditionReady), fmt.Sprintf("%+v", cluster.Status)
		if ready == nil || reason != "" && ready.Reason != reason || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) }) {
			return fmt.Errorf("want %s to be %q with %q, have %s", name, reason, phrases, text)
		}
		return nil
	})
	return cluster
}

// confirm waits until every member has confirmed the changes.
func confirm(t testing.TB, changes ...member.Change) {
	t.Helper()
	must(t, member.Await(t.Context(), hub.Kube, hub.Roster, 90*time.Second, changes...))
}

func confirmUser(t testing.TB, name string) {
	t.Helper()
	confirm(t, member.UserChanged(hub.user(t, name)))
}

// everywhere makes a namespace in all three clusters.
func everywhere(t testing.TB, name string) string {
	t.Helper()
	for _, c := range []*cluster{hub, east, west} {
		c.Namespace(t, name, nil)
	}
	return name
}

func remote(role, namespace string, clusters ...string) []adminv1.RemoteGrant {
	return []adminv1.RemoteGrant{{Grant: harness.Grant(role, namespace), Clusters: clusters}}
}

// hire creates a User on the hub, and waits until the members have it.
func hire(t testing.TB, name string, spec adminv1.UserSpec) {
	t.Helper()
	hub.CreateUser(t, dir, name, spec)
	hub.WaitReady(t, dir, name)
	confirmUser(t, name)
}

// signIn starts a session on the hub.
func signIn(t testing.TB, name string) *session.Session {
	t.Helper()
	sa, err := hub.Kube.CoreV1().ServiceAccounts(dir).Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	s, err := session.Store{Core: hub.Kube.CoreV1()}.Create(t.Context(), sa, session.Details{Origin: session.OriginLogin, Expires: time.Now().Add(time.Hour).Truncate(time.Second), RefreshHash: []byte("hash")})
	must(t, err)
	return s
}

// mint gets a member's token for a session, as the login service does.
func (c *cluster) mint(t testing.TB, s *session.Session) (string, error) {
	t.Helper()
	credential, err := member.Load(t.Context(), hub.Kube.CoreV1(), c.name)
	must(t, err)
	client, err := member.Connect(credential, nil)
	must(t, err)
	token, err := client.Mint(t.Context(), hub.user(t, s.User), s, time.Hour, time.Now())
	return token.Value, err
}

func (c *cluster) tokenFor(t testing.TB, s *session.Session) (token string) {
	t.Helper()
	harness.Eventually(t, func() (err error) {
		token, err = c.mint(t, s)
		return err
	})
	return token
}

// gets checks at once what a token gets for the pods of a namespace.
func (c *cluster) gets(t testing.TB, token, namespace string, statuses ...int) {
	t.Helper()
	must(t, c.Gets(t.Context(), token, harness.Pods(namespace), statuses...)())
}

func (c *cluster) waitGets(t testing.TB, token, namespace string, statuses ...int) {
	t.Helper()
	c.WaitStatus(t, token, harness.Pods(namespace), statuses...)
}
