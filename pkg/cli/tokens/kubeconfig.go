package tokens

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientcmdlatest "k8s.io/client-go/tools/clientcmd/api/latest"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/self"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/when"
)

const maxDevice = 128

type kubeconfigOptions struct {
	*cli.Env
	format           string
	dryRun           cli.DryRun
	ttl, timeout     time.Duration
	device           string
	clusterURL       string
	clusterCAFile    string
	defaultNamespace string
}

func newKubeconfig(env *cli.Env) *cobra.Command {
	o := &kubeconfigOptions{Env: env, format: cli.FormatYAML, ttl: 8 * time.Hour, timeout: 30 * time.Second}
	cmd := &cobra.Command{
		Use:   "kubeconfig NAME",
		Short: "Start a session and print a kubeconfig for it",
		Long: "Start a session for a User and print a kubeconfig with its token, the cluster's address and its CA.\n" +
			"The token expires by itself, and revoke ends it sooner. Nothing keeps a copy.",
		Example: `  kubectl roster kubeconfig alice --device laptop > alice.kubeconfig
  kubectl roster kubeconfig alice --ttl 7d --cluster-url https://k8s.example.com:6443 > alice.kubeconfig`,
		Args: cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.validate(); err != nil {
				return err
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	cli.AddDurationFlag(cmd, &o.ttl, "ttl", "How long the token lasts, at least 10m; the API server may shorten it")
	cli.AddDurationFlag(cmd, &o.timeout, "timeout", "How long to wait for the User to be ready")
	cmd.Flags().StringVar(&o.device, "device", "", "A label for where the credential will live, shown by sessions")
	cmd.Flags().StringVar(&o.clusterURL, "cluster-url", "", "The API server's address as the User reaches it (default: the one that you use)")
	cmd.Flags().StringVar(&o.clusterCAFile, "cluster-ca-file", "", "The CA of --cluster-url, if it is not the one that you trust; an empty file means a public CA")
	cmd.Flags().StringVar(&o.defaultNamespace, "default-namespace", "", "The context's namespace (default: the first that a grant names)")
	cli.AddOutputFlag(cmd, &o.format, cli.FormatYAML, cli.FormatJSON)
	o.dryRun.AddFlag(cmd)
	return cmd
}

func (o *kubeconfigOptions) validate() error {
	switch {
	case o.ttl < session.MinTokenLifetime:
		return cli.Usagef("--ttl must be at least %s: the API server makes no shorter token", when.Span(session.MinTokenLifetime))
	case utf8.RuneCountInString(o.device) > maxDevice:
		return cli.Usagef("--device takes at most %d characters", maxDevice)
	case o.defaultNamespace != "" && len(validation.IsDNS1123Label(o.defaultNamespace)) > 0:
		return cli.Usagef("--default-namespace: %q cannot be the name of a namespace", o.defaultNamespace)
	}
	return nil
}

func (o *kubeconfigOptions) run(ctx context.Context, name string) error {
	user, clients, err := o.User(ctx, name)
	if err != nil {
		return err
	}
	cluster, err := kubeconfig.ClusterOf(clients.Config, o.clusterURL)
	if err != nil {
		return err
	}
	if cluster, err = cluster.WithCAFile(o.clusterCAFile); err != nil {
		return err
	}
	user, sa, err := o.awaitAccount(ctx, clients, user)
	if err != nil {
		return err
	}
	namespace, err := o.contextNamespace(ctx, clients, user)
	if err != nil {
		return err
	}
	caller, err := self.Who(ctx, clients.Kube)
	if err != nil {
		return fmt.Errorf("asking who you are, to record it as the issuer: %w", err)
	}
	o.warnUnreachable(clients, cluster)
	if o.dryRun.On() {
		if err := o.checkPermissions(ctx, clients, user); err != nil {
			return err
		}
		o.Notef("%s can be given a kubeconfig for %s%s", name, cluster.Server, o.dryRun.Suffix())
		return nil
	}

	store, now := session.Store{Core: clients.Kube.CoreV1()}, o.Now()
	details := session.Details{Origin: session.OriginKubeconfig, Device: o.device, Issuer: caller.Username}
	s, token, err := store.Issue(ctx, user, sa, details, o.ttl, now)
	if err != nil {
		return err
	}
	if err := o.print(kubeconfig.New(cluster, user.Namespace, name, namespace, &clientcmdapi.AuthInfo{Token: token.Value})); err != nil {
		return errors.Join(fmt.Errorf("writing the kubeconfig: %w", err), store.Discard(ctx, s))
	}
	o.Notef("Session %s of %s expires at %s.", s.ID, name, o.Moment(s.Expires))
	switch {
	case s.Expires.After(now.Add(o.ttl - time.Minute)):
	case s.Expires.Equal(access.End(user.Spec.ExpiresAt)):
		o.Notef("That is less than the %s asked for, because the User expires then.", when.Span(o.ttl))
	default:
		o.Notef("That is less than the %s asked for, because the API server shortened the token.", when.Span(o.ttl))
	}
	return nil
}

func (o *kubeconfigOptions) contextNamespace(ctx context.Context, clients *cli.Clients, user *adminv1.User) (string, error) {
	if o.defaultNamespace != "" {
		return o.defaultNamespace, nil
	}
	directory, err := o.Directory(ctx)
	if err != nil {
		return "", err
	}
	groups, err := review.GroupsOf(ctx, clients.Roster, user)
	if err != nil && !apierrors.IsForbidden(err) { // The User's own grants will do for a default.
		return "", err
	}
	policy := access.Policy{Directory: directory, Cluster: access.NewSnapshot(groups, nil, nil, nil)}
	return kubeconfig.DefaultNamespace(user, directory, policy.UserClaims(user, o.Now())), nil
}

func (o *kubeconfigOptions) warnUnreachable(clients *cli.Clients, cluster kubeconfig.Cluster) {
	address, err := url.Parse(cluster.Server)
	if err != nil || o.clusterURL != "" {
		return
	}
	if ip := net.ParseIP(address.Hostname()); address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified() {
		o.Notef("Warning: %s works only on this machine; for another, pass --cluster-url.", cluster.Server)
	} else if clients.Config.Proxy != nil {
		o.Notef("Warning: you reach %s through a proxy-url, which the kubeconfig leaves out.", cluster.Server)
	}
}

func (o *kubeconfigOptions) print(config *clientcmdapi.Config) error {
	document, err := clientcmdlatest.Scheme.ConvertToVersion(config, clientcmdlatest.ExternalVersion)
	if err != nil {
		return err
	}
	cli.MakePrivate(o.Out)
	return cli.Encode(o.Out, o.format, document)
}
