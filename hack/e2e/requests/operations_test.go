package requests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const webhookPath = "/services/T0/B0/s3cret"

// chat stands in for a Slack-compatible webhook. It hangs until it is mended, and then fails once.
type chat struct {
	mended chan struct{}
	texts  chan string
	file   string
}

func startChat(t *testing.T) *chat {
	c := &chat{mended: make(chan struct{}), texts: make(chan string, 1000), file: filepath.Join(t.TempDir(), "url")}
	var failed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil || r.URL.Path != webhookPath {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		select {
		case <-r.Context().Done():
		case <-c.mended:
			if failed.CompareAndSwap(false, true) {
				http.Error(w, r.URL.Path, http.StatusServiceUnavailable)
			} else {
				c.texts <- message.Text
			}
		}
	}))
	t.Cleanup(server.Close)
	harness.Must(t, os.WriteFile(c.file, []byte(server.URL+webhookPath+"\n"), 0o600))
	return c
}

// wait skips messages until one has the first phrase, and checks that it has the rest.
func (c *chat) wait(t *testing.T, phrases ...string) {
	t.Helper()
	for {
		select {
		case text := <-c.texts:
			if strings.Contains(text, phrases[0]) {
				contains(t, text, phrases...)
				return
			}
		case <-time.After(90 * time.Second):
			t.Fatalf("no message has %q", phrases[0])
		}
	}
}

// These share a controller that posts to a chat, serves metrics, and reaches the API server through a proxy.
func TestOperations(t *testing.T) {
	t.Parallel()
	c, chat := harness.New(t, controlplane.Options{}), startChat(t)
	p, err := proxy.Start(c.Config, 0)
	harness.Must(t, err)
	t.Cleanup(p.Stop)
	config, err := c.ConfigFor(t.Context(), adminv1.SystemNamespace, controlplane.ControllerAccount)
	harness.Must(t, err)
	kubeconfig, err := c.WriteKubeconfig(p.Config(config))
	harness.Must(t, err)
	metrics, err := controlplane.ReserveAddress()
	harness.Must(t, err)
	controller := c.RunController(t, "--kubeconfig="+kubeconfig, "--notify-url-file="+chat.file, "--metrics-bind-address="+metrics)
	c.Run(t, "create", "configmap", "roster-login", "-n", dir, "--from-literal=url=https://login.example")

	t.Run("notifications and metrics", func(t *testing.T) { testNotifications(t, c, chat, metrics) })
	t.Run("lagging caches", func(t *testing.T) { testLaggingCaches(t, c, p) })
	t.Run("flood", func(t *testing.T) { testFlood(t, c, chat) })
	if harness.CountLog(controller, "Posting a notification failed") == 0 || harness.CountLog(controller, "s3cret") > 0 {
		t.Errorf("the log must have the chat's failure, and not its URL")
	}
}

func testNotifications(t *testing.T, c *harness.Cluster, chat *chat, metrics string) {
	m, glass := newTeam(t, c, "chat", 1), newTeam(t, c, "glass", 0)
	waitMetrics := func(want map[string]float64) {
		t.Helper()
		harness.Eventually(t, func() error {
			values, err := controlplane.Scrape(metrics)
			for name, value := range want {
				if have, there := values[name]; err == nil && (!there || have != value) {
					return fmt.Errorf("%s is %v, want %v", name, have, value)
				}
			}
			return err
		})
	}
	const waiting, active, breakGlass = `roster_requests{state="waiting"}`, `roster_requests{state="active"}`, "roster_break_glass_requests"

	id, denied := m.alice.ask("--reason=<!channel> help"), m.cat.ask()
	waitMetrics(map[string]float64{waiting: 2, active: 0, breakGlass: 0})
	m.bob.run("approve " + id)
	m.alice.waitAccess(true)
	close(chat.mended)
	chat.wait(t, "chat-alice asks for chat for 1h", "&lt;!channel&gt; help", "\nhttps://login.example/requests/"+id)
	chat.wait(t, "chat-bob approves", id)
	m.bob.run("deny " + denied + " --reason not-tonight")
	chat.wait(t, "chat-cat is denied", "denied by chat-bob: not-tonight")

	taken := glass.alice.ask("--wait")
	harness.Must(t, glass.alice.access(true)())
	chat.wait(t, "BREAK-GLASS: glass-alice", "INC-204")
	contains(t, glass.admin.run("access glass-alice"), "break-glass request "+taken)
	waitMetrics(map[string]float64{waiting: 0, active: 2, breakGlass: 1})
	glass.bob.run("end " + taken)
	harness.Must(t, glass.alice.access(false)())
	waitMetrics(map[string]float64{active: 1, breakGlass: 1})
}

// In each case two changes give nothing when seen in order, and access when only the second is seen.
func testLaggingCaches(t *testing.T, c *harness.Cluster, p *proxy.Proxy) {
	m := newTeam(t, c, "lag", 1)
	alice := m.alice
	stalled := func(resource string, changes func(), never func() error) {
		t.Helper()
		p.Set(proxy.Faults{Stall: []string{resource}})
		changes()
		harness.Consistently(t, time.Second, never)
		p.Set(proxy.Faults{})
	}
	for resource, end := range map[string]func(id string){
		"accessdecisions": func(id string) { alice.create(alice.decisionOn(id, adminv1.End)) },
		"accessrequests":  func(id string) { c.Run(t, "delete", "rrequest", "-n", dir, id) },
	} {
		id, vault := alice.active(), c.Namespace(t, "vault-"+resource, nil)
		stalled(resource, func() {
			end(id)
			m.patchGroup(fmt.Sprintf(`{"spec":{"grants":[{"name":"view","clusterRole":"view","namespaces":["lag",%q]}]}}`, vault))
		}, c.Gets(t.Context(), alice.token, harness.Pods(vault), http.StatusForbidden))
		alice.waitAccess(false)
	}
	for resource, change := range map[string]func(){
		"groups": func() { m.patchGroup(`{"spec":{"requests":{"maxDurationSeconds":7000}}}`) },
		"users":  func() { c.PatchUser(t, dir, alice.name, `{"spec":{"groups":null}}`) },
	} {
		id := alice.ask()
		stalled(resource, func() { change(); m.bob.create(m.bob.decisionOn(id, adminv1.Approve)) }, alice.access(false))
		m.waitPhase(id, adminv1.RequestEnded)
		c.PatchUser(t, dir, alice.name, `{"spec":{"groups":[{"name":"lag-dev"}]}}`)
		alice.waitRight("request", "lag", true)
	}

	// Nor does a late cache end a request that is in order.
	var id string
	stalled("groups", func() {
		m.patchGroup(`{"spec":{"requests":{"maxDurationSeconds":6000}}}`)
		id = alice.create(alice.requestFor(alice))
	}, alice.access(false))
	m.waitPhase(id, adminv1.RequestWaiting)
}

func testFlood(t *testing.T, c *harness.Cluster, chat *chat) {
	m := newTeam(t, c, "flood", 1)
	template := m.alice.requestFor(m.alice)
	var flood errgroup.Group
	var stored atomic.Int64
	flood.SetLimit(8)
	// She tries the names around both ends of her 900.
	for i := range 200 {
		n := 50 + i + i/100*800
		flood.Go(func() error {
			r := with(template.DeepCopy(), func(r request) { r.Name = fmt.Sprint(m.alice.name, "-", n) })
			_, err := m.alice.client.AccessRequests(dir).Create(t.Context(), r, metav1.CreateOptions{})
			if err == nil {
				stored.Add(1)
			} else if !apierrors.IsInvalid(err) {
				return err
			}
			return nil
		})
	}
	id := m.cat.active()
	chat.wait(t, id)
	if harness.Must(t, flood.Wait()); stored.Load() != 100 {
		t.Errorf("she stored %d requests, want 100", stored.Load())
	}
	harness.Eventually(t, func() error {
		open, err := c.Roster.AdminV1().AccessRequests(dir).List(t.Context(), metav1.ListOptions{LabelSelector: "!" + adminv1.LabelEnded})
		hers := 0
		for i := 0; err == nil && i < len(open.Items); i++ {
			if open.Items[i].Spec.User == m.alice.name {
				hers++
			}
		}
		if err == nil && hers != 20 {
			time.Sleep(time.Second)
			return fmt.Errorf("%d of hers are open", hers)
		}
		return err
	})
	m.alice.refused("request flood --for 1h --reason more", "20 requests open")
	m.bob.ask("--user", m.alice.name, "--wait")
}
