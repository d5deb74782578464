// Command roster-login lets the directory's Users accept invites and sign in for short-lived tokens.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/apiclient"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/provider"
	"github.com/kuberoster/roster/pkg/login/seal"
	"github.com/kuberoster/roster/pkg/login/service"
	"github.com/kuberoster/roster/pkg/login/web"
	"github.com/kuberoster/roster/pkg/verbosity"
	"github.com/kuberoster/roster/pkg/version"
)

const (
	// Each running hash takes 19 MiB and a core.
	maxRunningHashes = 2
	waitingHashes    = 256
	shutdownTimeout  = 25 * time.Second
)

func main() {
	var o options
	o.addFlags(flag.CommandLine)
	klog.InitFlags(nil)
	flag.Parse()
	if o.version {
		fmt.Println(version.Version)
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, &o, flag.Args())
	stop()
	klog.Flush()
	if err != nil {
		fmt.Fprintln(os.Stderr, "roster-login:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o *options, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; write a boolean flag as --flag=false", args[0])
	}
	if err := o.validate(); err != nil {
		return err
	}
	logger := klog.FromContext(ctx)
	if err := verbosity.Check(logger); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	settings, err := connect(starting, o)
	if err != nil {
		return err
	}
	logins := service.New(settings)
	if o.passkeys && !logins.OffersPasskeys() {
		logger.Info("Passkeys are off: browsers make them only for a host name such as login.example.com, which --url is not")
	}
	if !o.passwords && !logins.OffersPasskeys() && len(settings.Providers) == 0 {
		return errors.New("--passwords=false leaves no way to sign in; allow passkeys, or pass --providers")
	}
	pages := web.Options{Service: logins, URL: o.url, TrustedProxies: o.trustedProxies, Key: settings.Key, PluginURL: o.pluginURL}
	if o.caFile != "" {
		if pages.CA, err = kubeconfig.ReadCertificates(o.caFile); err != nil {
			return fmt.Errorf("--ca-file: %w", err)
		}
	}
	server := web.NewServer(pages)
	server.ErrorLog = klog.NewStandardLogger("INFO")
	if !o.insecureHTTP {
		if server.TLSConfig, err = web.TLSConfig(logger, o.certFile, o.keyFile); err != nil {
			return err
		}
	} else if len(o.trustedProxies) == 0 {
		logger.Info("Without --trusted-proxy, everyone behind the ingress shares one limit on failed sign-ins")
	}

	// Only a service that can serve publishes its URL, and no probe passes until it has.
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := invite.Publish(starting, settings.Core, o.directory, o.url); err != nil {
		return err
	}
	logger.Info("Serving", "address", listener.Addr().String(), "url", o.url, "directory", o.directory, "version", version.Version)
	var checks sync.WaitGroup
	defer checks.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	checks.Go(func() { logins.Run(ctx) })
	return serve(ctx, server, listener)
}

func connect(ctx context.Context, o *options) (settings service.Options, err error) {
	// A core is left for renewals, which would otherwise wait out a hash's time slice at every step.
	runningHashes := max(1, min(maxRunningHashes, runtime.GOMAXPROCS(0)-1))
	settings = service.Options{
		Hasher: password.NewHasher(runningHashes, waitingHashes), Directory: o.directory,
		TokenTTL: o.tokenTTL, SessionTTL: o.sessionTTL, RequireTOTP: o.requireTOTP,
		URL: o.url, NoPasswords: !o.passwords, NoPasskeys: !o.passkeys, MaxJobs: o.maxJobs,
	}
	if o.providersFile != "" {
		if settings.Providers, err = provider.Load(o.providersFile); err != nil {
			return settings, fmt.Errorf("--providers: %w", err)
		}
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return settings, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// A client-side limit would make renewals queue behind guesses. The server's own fairness still applies.
	config.QPS, config.UserAgent = -1, "roster-login/"+version.Version
	config.WarningHandler = rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{Deduplicate: true})
	if settings.Cluster, err = kubeconfig.ClusterOf(config, o.clusterURL); err != nil {
		return settings, err
	}
	if settings.Cluster, err = settings.Cluster.WithCAFile(o.clusterCAFile); err != nil {
		return settings, err
	}
	if settings.Core, err = corev1client.NewForConfig(config); err != nil {
		return settings, err
	}
	roster, err := apiclient.New(config)
	if err != nil {
		return settings, err
	}
	settings.Admin, settings.API = roster.AdminV1(), config
	settings.Key, err = seal.Load(ctx, settings.Core, o.directory)
	return settings, err
}

// serve returns once ctx has ended and the requests under way have finished.
func serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}
