package clusters

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
)

type removeOptions struct {
	*cli.Env
	abandon bool
	wait    cli.Wait
}

func newRemove(env *cli.Env) *cobra.Command {
	o := &removeOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove the hub's copies from a member, and then the hub's own access",
		Long: "Remove the hub's copies from a member, and then the hub's own access to it. If the member is down, the\n" +
			"command fails and the hub goes on trying. The member's own Users and Groups are not touched.",
		Args: cli.Args("NAME"),
		ValidArgsFunction: cli.Complete(func(ctx context.Context, _ []string) (names []string, _ error) {
			clusters, err := list(ctx, env)
			for _, cluster := range clusters {
				names = append(names, cluster.Name)
			}
			return names, err
		}),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().BoolVar(&o.abandon, "abandon", false, "Forget a member that is gone for good. Any copies there keep their access")
	cli.AddWaitFlags(cmd, &o.wait)
	return cmd
}

// specPatch is a merge patch of a MemberCluster's spec.
type specPatch struct {
	Server                   *string `json:"server,omitempty"`
	CertificateAuthorityData *[]byte `json:"certificateAuthorityData,omitempty"`
	TLSServerName            *string `json:"tlsServerName,omitempty"`
	Leaving                  bool    `json:"leaving"`
}

func patchSpec(ctx context.Context, clusters adminclient.MemberClusterInterface, name string, spec specPatch) error {
	patch, err := json.Marshal(map[string]specPatch{"spec": spec})
	if err == nil {
		_, err = clusters.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

func (o *removeOptions) run(ctx context.Context, name string) error {
	hub, err := o.Clients()
	if err != nil {
		return err
	}
	clusters := hub.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace)
	credential, err := member.Load(ctx, hub.Kube.CoreV1(), name)
	if err != nil && !errors.Is(err, member.ErrNoCredential) {
		return err
	}
	cluster, err := clusters.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && credential == nil:
		return fmt.Errorf("there is no member cluster %q; list them with: kubectl roster cluster list", name)
	case err != nil && !apierrors.IsNotFound(err):
		return err
	case o.abandon:
		return o.forget(ctx, hub, name, credential)
	case credential == nil && !cluster.Spec.Leaving:
		return fmt.Errorf("the hub has no credential for %s, so it cannot remove its copies there; run cluster add again first, or add --abandon", name)
	}
	if err := patchSpec(ctx, clusters, name, specPatch{Leaving: true}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if o.wait.Limit() == 0 {
		fmt.Fprintf(o.Out, "cluster %s is leaving\n", name)
		return nil
	}

	err = wait.PollUntilContextTimeout(ctx, pollEvery, o.wait.Limit(), true, func(ctx context.Context) (bool, error) {
		latest, err := clusters.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			cluster = latest
		}
		if !apierrors.IsNotFound(err) {
			return false, err
		}
		if _, err = member.Load(ctx, hub.Kube.CoreV1(), name); errors.Is(err, member.ErrNoCredential) {
			return true, nil
		}
		return false, err
	})
	if wait.Interrupted(err) {
		noteProblems(o.Env, cluster)
		return fmt.Errorf("member cluster %s has not confirmed, so people may still have access there: %s\nThe hub goes on trying. If the cluster is gone for good, add --abandon", name, member.Why(cluster))
	}
	if err == nil {
		fmt.Fprintf(o.Out, "cluster %s removed\n", name)
	}
	return err
}

// forget deletes the credential first, or the controller would bring the MemberCluster back.
func (o *removeOptions) forget(ctx context.Context, hub *cli.Clients, name string, credential *member.Credential) error {
	if credential != nil {
		if err := credential.Delete(ctx, hub.Kube.CoreV1()); err != nil {
			return err
		}
	}
	if err := hub.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	fmt.Fprintf(o.Out, "cluster %s abandoned\n", name)
	o.Notef("If that cluster still exists, its copies keep their access. There, delete the ClusterRole %s, and the Users and Groups that have spec.copyOf.", member.HubRole)
	return nil
}
