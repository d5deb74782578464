package clusters

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"

	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/member"
)

type addOptions struct {
	*cli.Env
	context, kubeconfig string
	url, caFile         string
	takeOver            bool
	wait                cli.Wait
}

func newAdd(env *cli.Env) *cobra.Command {
	o := &addOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "add NAME (--member-context CONTEXT | --member-kubeconfig FILE)",
		Short: "Join a cluster where Roster already runs",
		Long: "Join a cluster where Roster already runs. You must be an administrator of both clusters. Your own credential\n" +
			"for the member is used once and not stored: the hub gets a token of its own. From then on, whoever\n" +
			"administers the hub can administer the member. Run it again to replace a lost credential.",
		Example: "  kubectl roster cluster add prod --member-context prod-admin",
		Args:    cli.Args("NAME"),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.context, "member-context", "", "The kubeconfig context of an administrator of the member")
	flags.StringVar(&o.kubeconfig, "member-kubeconfig", "", "The kubeconfig of an administrator of the member (default: the hub's)")
	flags.StringVar(&o.url, "cluster-url", "", "The member's address as the hub and people reach it (default: the kubeconfig's)")
	flags.StringVar(&o.caFile, "cluster-ca-file", "", "A file with the CA of that address; an empty file means the system's roots")
	flags.BoolVar(&o.takeOver, "take-over", false, "Cut off the member's present hub, and replace or remove all of its copies")
	cmd.MarkFlagsOneRequired("member-context", "member-kubeconfig")
	cli.AddWaitFlags(cmd, &o.wait)
	flags.Lookup("wait").Usage, flags.Lookup("timeout").Usage = "Wait until the member has its copies", "How long to wait"
	return cmd
}

// run writes nothing until both clusters have passed every check.
func (o *addOptions) run(ctx context.Context, name string) error {
	if err := validation.ClusterName(name); err != nil {
		return cli.Usagef("%w", err)
	}
	hub, err := o.Clients()
	if err != nil {
		return err
	}
	there, err := o.connect()
	if err != nil {
		return err
	}
	credential := &member.Credential{Name: name}
	if credential.Cluster, err = kubeconfig.ClusterOf(there.Config, o.url); err != nil {
		return err
	}
	if credential.Cluster, err = credential.Cluster.WithCAFile(o.caFile); err != nil {
		return err
	}
	j := &joining{hub: hub, member: there, credential: credential, takeOver: o.takeOver}
	if err := j.check(ctx); err != nil {
		return err
	}

	// The MemberCluster comes first: a credential without one reads as a member that was deleted.
	if err := j.declare(ctx); err != nil {
		return err
	}
	if err := j.admitHub(ctx); err != nil {
		return fmt.Errorf("%w\n%s has not joined yet; run this command again, or: kubectl roster cluster remove %[2]s", err, name)
	}
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return j.saveCredential(ctx, o.Now()) }); err != nil {
		return fmt.Errorf("%w\n%s has not joined yet; run this command again", err, name)
	}
	if err := j.admitLogin(ctx); err != nil {
		return fmt.Errorf("%w\nNobody can sign in to %s yet; run this command again", err, name)
	}
	if err := o.await(ctx, hub, credential); err != nil {
		return err
	}
	fmt.Fprintf(o.Out, "cluster %s joined\n", name)
	return nil
}

func (o *addOptions) connect() (*cli.Clients, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	if rules.ExplicitPath = o.kubeconfig; o.kubeconfig == "" {
		rules.ExplicitPath = *o.Flags.KubeConfig
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: o.context}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the member's kubeconfig: %w", err)
	}
	// A shortened token is no news here: the hub renews it.
	config.QPS, config.Timeout, config.WarningHandler = -1, 30*time.Second, rest.NoWarnings{}
	kube, roster, err := apiclient.NewWithKube(config)
	return &cli.Clients{Config: config, Kube: kube, Roster: roster}, err
}

func (j *joining) declare(ctx context.Context) error {
	clusters, wanted := j.hub.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace), j.credential.MemberCluster()
	_, err := clusters.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = patchSpec(ctx, clusters, wanted.Name, specPatch{
			Server: &wanted.Spec.Server, CertificateAuthorityData: &wanted.Spec.CertificateAuthorityData, TLSServerName: &wanted.Spec.TLSServerName,
		})
	}
	if err != nil {
		return fmt.Errorf("storing the MemberCluster: %w", err)
	}
	return nil
}

func (j *joining) saveCredential(ctx context.Context, now time.Time) error {
	earlier, err := member.Load(ctx, j.hub.Kube.CoreV1(), j.credential.Name)
	if err != nil && !errors.Is(err, member.ErrNoCredential) {
		return err
	}
	if err := j.credential.Renew(ctx, j.member.Kube.CoreV1(), now); err != nil {
		return err
	}
	j.credential.Replaces(earlier)
	return j.credential.Save(ctx, j.hub.Kube.CoreV1())
}

// await goes by the token's end to tell a status that is about this credential from an older one.
func (o *addOptions) await(ctx context.Context, hub *cli.Clients, credential *member.Credential) error {
	if o.wait.Limit() == 0 {
		return nil
	}
	cluster := credential.MemberCluster()
	err := wait.PollUntilContextTimeout(ctx, pollEvery, o.wait.Limit(), true, func(ctx context.Context) (bool, error) {
		latest, err := hub.Roster.AdminV1().MemberClusters(cluster.Namespace).Get(ctx, cluster.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		cluster = latest
		ends := cluster.Status.CredentialExpiresAt
		return state(cluster) == adminv1.ReasonReady && ends != nil && ends.Time.Equal(credential.Expires.Truncate(time.Second)), nil
	})
	noteProblems(o.Env, cluster)
	if wait.Interrupted(err) {
		return fmt.Errorf("%s is added, but not ready: %s\nIf the hub reaches it at another address, run this again with --cluster-url. To follow it: kubectl roster cluster list", cluster.Name, member.Why(cluster))
	}
	return err
}
