// Command roster is the controller: it turns Users into ServiceAccounts and their grants into RBAC.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/transport"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/connection"
	"github.com/kuberoster/roster/pkg/controller/leader"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/controller/preflight"
	"github.com/kuberoster/roster/pkg/controller/secrets"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/verbosity"
	"github.com/kuberoster/roster/pkg/version"
)

const (
	gcPercent = 40
	// longestBlink is how long a watch may be missing, as it is whenever it is renewed, before /readyz says so.
	longestBlink = 3 * time.Second
)

type options struct {
	kubeconfig, master, directory string
	clusterURL, clusterCAFile     string
	notifyURLFile                 string
	nameHold                      time.Duration
	metricsAddress, healthAddress string
	workers                       int
	leaderElect                   bool
}

// process is what the probes and the metrics look at.
type process struct {
	options
	monitor connection.Monitor
	// post is nil without --notify-url-file.
	post func(notify.Message)
	// fence is nil without --leader-elect. It stops a former leader's writes, to members too.
	fence transport.WrapperFunc
	ready atomic.Bool
	loops atomic.Pointer[controller.Loops]
}

func main() {
	var p process
	klog.InitFlags(nil)
	flag.StringVar(&p.kubeconfig, "kubeconfig", "", "Path of a kubeconfig. Without it: $KUBECONFIG, ~/.kube/config, then the pod's own credentials.")
	flag.StringVar(&p.master, "master", "", "Address of the API server, in place of the kubeconfig's.")
	flag.StringVar(&p.directory, "directory-namespace", adminv1.DefaultDirectory, "The namespace whose Users and Groups may reach the whole cluster.")
	flag.StringVar(&p.clusterURL, "cluster-url", "", "The API server's address as bots reach it, for spec.kubeconfigSecret. Without it: the kubeconfig's.")
	flag.StringVar(&p.clusterCAFile, "cluster-ca-file", "", "A file with the CA of --cluster-url. An empty file means the system's roots. Without it: the kubeconfig's.")
	flag.DurationVar(&p.nameHold, "name-hold", ledger.DefaultHold, "How long a name gets no access after its ServiceAccount has gone. It must outlast every cache of tokens in front of the API server.")
	flag.StringVar(&p.notifyURLFile, "notify-url-file", "", "A file with the URL of a Slack-compatible webhook, to which requests for access are posted.")
	flag.StringVar(&p.metricsAddress, "metrics-bind-address", "", "Where to serve /metrics, such as :8080. Off unless set.")
	flag.StringVar(&p.healthAddress, "health-probe-bind-address", "", "Where to serve /healthz and /readyz, such as :8081. Off unless set.")
	flag.IntVar(&p.workers, "workers", 32, "How many keys of one namespace each loop syncs at once. In all it syncs four times as many.")
	flag.BoolVar(&p.leaderElect, "leader-elect", false, "Work only while holding a Lease, so that several replicas can run.")
	printVersion := flag.Bool("version", false, "Print the version and exit.")
	flag.Parse()
	if *printVersion {
		fmt.Println(version.Version)
		return
	}

	// The heap is nearly all long-lived cache, which Go's default would double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := p.run(ctx)
	signalled := ctx.Err() != nil
	stop()
	klog.Flush()
	if err != nil && !signalled {
		fmt.Fprintln(os.Stderr, "roster:", err)
		os.Exit(1)
	}
}

func (p *process) run(ctx context.Context) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	}
	if p.workers < 1 {
		return errors.New("--workers must be at least 1")
	}
	if p.nameHold < ledger.MinHold {
		return fmt.Errorf("--name-hold must be at least %s: the API server trusts a dead token for 10s", ledger.MinHold)
	}
	if err := verbosity.Check(klog.FromContext(ctx)); err != nil {
		return err
	}
	config, inCluster, err := p.clientConfig()
	if err != nil {
		return err
	}
	var address secrets.Address
	if address.Cluster, address.Unknown = kubeconfig.ClusterOf(config, p.clusterURL); p.clusterURL != "" && address.Unknown != nil {
		return address.Unknown
	}
	if address.Cluster, err = address.Cluster.WithCAFile(p.clusterCAFile); err != nil {
		return err
	}
	if inCluster && p.clusterURL == "" {
		address.Unknown = errors.New("in a pod the controller cannot tell how bots reach the API server; start it with --cluster-url")
	}
	if err := p.serve(ctx); err != nil {
		return err
	}

	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if p.notifyURLFile != "" {
		notifier, err := notify.New(p.notifyURLFile)
		if err != nil {
			return err
		}
		p.post = notifier.Post
		defer notifier.Start(ctx, func(ctx context.Context) string {
			site, _ := invite.Published(ctx, kube.CoreV1(), p.directory) // Without a login service there is no link.
			return site
		})()
	}
	if err := preflight.Check(ctx, kube, preflight.Options{Server: config.Host, Directory: p.directory, LeaderElect: p.leaderElect, InCluster: inCluster}); err != nil {
		return err
	}
	return p.keepWorking(ctx, config, address)
}

// keepWorking starts afresh after each outage of the API server, and after losing the Lease. To exit
// would leave the restart to the kubelet, which waits up to five minutes.
func (p *process) keepWorking(ctx context.Context, config *rest.Config, address secrets.Address) error {
	config.Wrap(p.monitor.Wrap)
	elect := func(ctx context.Context, lead func(context.Context) error) error { return lead(ctx) }
	if p.leaderElect {
		election, err := leader.New(config)
		if err != nil {
			return err
		}
		p.fence = election.Fence
		config.Wrap(p.fence)
		elect = func(ctx context.Context, lead func(context.Context) error) error {
			// A replica that stands by is ready, or a rolling update could never replace the leader.
			p.monitor.Expect(0)
			p.ready.Store(true)
			return election.Run(ctx, lead)
		}
	}
	kube, roster, err := apiclient.NewWithKube(config)
	meta, metaErr := metadata.NewForConfig(config)
	if err := errors.Join(err, metaErr); err != nil {
		return err
	}
	clients := caches.Clients{Kube: kube, Roster: roster, Metadata: meta}

	for first := true; ; first = false {
		err := elect(ctx, func(ctx context.Context) error { return p.lead(ctx, clients, address) })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case apierrors.IsForbidden(err) && first && !p.leaderElect:
			return fmt.Errorf("%w; %s", err, preflight.PermissionFix)
		case apierrors.IsForbidden(err):
			time.Sleep(time.Second / 2) // A server that has just started may not know every role yet.
		case !errors.Is(err, connection.ErrOutageOver) && !errors.Is(err, leader.ErrLost):
			return err
		}
		klog.FromContext(ctx).Info("Starting afresh once the API server answers", "cause", err)
		if err := connection.Probe(clients.Probe).Await(ctx); err != nil {
			return err
		}
	}
}

func (p *process) clientConfig() (config *rest.Config, inCluster bool, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = p.kubeconfig
	overrides := &clientcmd.ConfigOverrides{}
	overrides.ClusterInfo.Server = p.master
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, false, errors.New("no cluster is configured; pass --kubeconfig FILE, or start one with make dev")
	} else if err != nil {
		return nil, false, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	raw, err := loader.RawConfig()
	// The server's priority and fairness does the throttling; --workers bounds the requests in flight.
	config.QPS, config.UserAgent = -1, "roster/"+version.Version
	// Next to the API server, compression costs both sides more than it saves.
	config.DisableCompression = true
	return config, len(raw.Clusters) == 0 && p.master == "", err
}

// lead runs the controller until ctx ends or an outage is over. The caches start only now, so that a new
// leader never begins from a view older than its predecessor's last write.
func (p *process) lead(ctx context.Context, clients caches.Clients, address secrets.Address) error {
	ctx, cancel := context.WithCancelCause(ctx)
	informers := caches.New(clients, p.directory)
	p.monitor.Expect(informers.Watches())
	informers.Start(ctx)
	defer cancel(nil)
	go func() { cancel(p.monitor.AwaitOutage(ctx, clients.Probe)) }()
	if err := informers.WaitForSync(ctx); err != nil {
		return err
	}

	// By default the recorder remembers 4,096 Events, for hours, to merge repeats that Roster rarely makes.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: 128}))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: clients.Kube.CoreV1().Events("")})
	// Of a burst, it drops most and would log each one whole. The audit log has the same facts.
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "roster"}).WithLogger(klog.Logger{})

	connect := func(credential *member.Credential) (*member.Client, error) {
		return member.Connect(credential, p.fence)
	}
	loops, users := assemble(ctx, controller.Config{Clients: clients, Caches: informers, Address: address, Connect: connect, NameHold: p.nameHold, Post: p.post, Recorder: recorder, Clock: clock.RealClock{}})
	p.loops.Store(loops)
	defer p.loops.Store(nil)
	p.ready.Store(true)
	return cmp.Or(loops.Run(ctx, p.workers, users.Run), context.Cause(ctx))
}

// assemble joins the User loop to the others.
func assemble(ctx context.Context, config controller.Config) (*controller.Loops, *Controller) {
	loops := controller.New(config)
	users := NewController(config.Clients.Kube, config.Caches, loops, config.Recorder, config.Clock)
	loops.Wire(klog.FromContext(ctx), users.workqueue)
	return loops, users
}

// serve listens at once, so that a taken port is an error at start-up.
func (p *process) serve(ctx context.Context) error {
	muxes := map[string]*http.ServeMux{p.healthAddress: http.NewServeMux(), p.metricsAddress: http.NewServeMux()}
	muxes[p.healthAddress].HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	muxes[p.healthAddress].HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case !p.ready.Load():
			http.Error(w, "starting", http.StatusServiceUnavailable)
		case p.monitor.Blind() > longestBlink:
			http.Error(w, "cannot watch the cluster", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	if p.metricsAddress != "" {
		muxes[p.metricsAddress].Handle("GET /metrics", metrics.Handler(func() (state metrics.State) {
			if loops := p.loops.Load(); loops != nil {
				state = loops.State()
			}
			state.BlindSeconds = p.monitor.Blind().Seconds()
			return state
		}))
	}
	delete(muxes, "")
	for address, mux := range muxes {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		context.AfterFunc(ctx, func() { server.Close() })
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				klog.ErrorS(err, "Serving stopped", "address", address)
			}
		}()
	}
	return nil
}
