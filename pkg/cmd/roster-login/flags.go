package main

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"strings"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
)

type options struct {
	kubeconfig, directory     string
	listen, url               string
	certFile, keyFile         string
	insecureHTTP              bool
	trustedProxies            []netip.Prefix
	clusterURL, clusterCAFile string
	tokenTTL, sessionTTL      time.Duration
	requireTOTP, version      bool
	passwords, passkeys       bool
	providersFile             string
	maxJobs                   int
	pluginURL, caFile         string
}

func (o *options) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "Path to a kubeconfig. The default is $KUBECONFIG, ~/.kube/config, then the pod's ServiceAccount.")
	flags.StringVar(&o.directory, "directory-namespace", adminv1.DefaultDirectory, "The namespace whose Users may sign in.")
	flags.StringVar(&o.listen, "listen", ":8443", "The address to serve on, /healthz and /readyz included.")
	flags.StringVar(&o.url, "url", "", "Where people reach this service, as https://HOST[:PORT]. Required.")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "The certificate chain, in PEM. It is read again when it changes.")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "The certificate's key, in PEM.")
	flags.BoolVar(&o.insecureHTTP, "insecure-http", false, "Serve plain HTTP, for use behind an ingress that terminates TLS.")
	flags.Func("trusted-proxy", "`CIDRs` of the proxies whose X-Forwarded-For counts, separated by commas. May be repeated.", o.addProxies)
	flags.StringVar(&o.clusterURL, "cluster-url", "", "Where people reach the API server, for their kubeconfigs. Required.")
	flags.StringVar(&o.clusterCAFile, "cluster-ca-file", "", "The CA of --cluster-url, if it is not the one this service trusts. An empty file means a public CA.")
	flags.DurationVar(&o.tokenTTL, "token-ttl", 15*time.Minute, "How long each token lasts; at least 10m.")
	flags.DurationVar(&o.sessionTTL, "session-ttl", 12*time.Hour, "How long a sign-in lasts.")
	flags.BoolVar(&o.requireTOTP, "require-totp", true, "Require an authenticator app. If false, people may decline one when they accept an invite.")
	flags.BoolVar(&o.passwords, "passwords", true, "Let people sign in with a password.")
	flags.BoolVar(&o.passkeys, "passkeys", true, "Let people sign in with a passkey. That needs a host name in --url, not an IP address.")
	flags.StringVar(&o.providersFile, "providers", "", "A YAML `file` that lists the providers at which people and jobs sign in.")
	flags.IntVar(&o.maxJobs, "max-workload-sessions", 500, "How many jobs may be signed in as one User at a time.")
	flags.StringVar(&o.pluginURL, "plugin-url", "", "Where people download kubectl-roster, for the account page.")
	flags.StringVar(&o.caFile, "ca-file", "", "The CA of --url, if it is a private one, for people to download from the account page.")
	flags.BoolVar(&o.version, "version", false, "Print the version and exit.")
}

func (o *options) addProxies(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		proxy, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("%q is not a CIDR such as 10.0.0.0/8 or 192.0.2.7/32", text)
		}
		if proxy.Bits() == 0 {
			return fmt.Errorf("%s would let every client choose its own address; name the proxies' network", proxy)
		}
		o.trustedProxies = append(o.trustedProxies, proxy)
	}
	return nil
}

func (o *options) validate() (err error) {
	if o.url, err = invite.ServiceURL(o.url); err != nil {
		return fmt.Errorf("--url: %w", err)
	}
	switch {
	case o.insecureHTTP && (o.certFile != "" || o.keyFile != ""):
		return errors.New("--insecure-http cannot go with --tls-cert-file or --tls-key-file")
	case !o.insecureHTTP && (o.certFile == "" || o.keyFile == ""):
		return errors.New("--tls-cert-file and --tls-key-file are required; behind an ingress that terminates TLS, pass --insecure-http")
	case o.clusterURL == "":
		return errors.New("--cluster-url is required: the address at which people reach the API server")
	case o.tokenTTL < session.MinTokenLifetime:
		return fmt.Errorf("--token-ttl must be at least %s, the API server's minimum", session.MinTokenLifetime)
	case o.maxJobs < 1:
		return errors.New("--max-workload-sessions must be at least 1")
	case o.pluginURL != "" && !strings.HasPrefix(o.pluginURL, "https://"):
		return errors.New("--plugin-url must begin with https://")
	case o.sessionTTL < o.tokenTTL:
		return errors.New("--session-ttl must be at least --token-ttl")
	}
	return nil
}
