// Package clusters has the commands that join member clusters to a hub, list them and remove them.
package clusters

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/when"
)

const pollEvery = 100 * time.Millisecond

// NewCommand returns "kubectl roster cluster".
func NewCommand(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Join other clusters to this one, so that people are enrolled once",
		Long:  "Join other clusters to this one, the hub. The hub then keeps a copy of each User and Group in the member\nclusters that its remote grants name. Run these commands against the hub.",
		Args:  cli.Args(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newAdd(env), newList(env), newRemove(env))
	return cmd
}

func newList(env *cli.Env) *cobra.Command {
	format := "table"
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show each member's state, and how far behind it is",
		Args:  cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			clusters, err := list(cmd.Context(), env)
			switch {
			case err != nil:
				return err
			case format != "table":
				return cli.Encode(env.Out, format, append([]adminv1.MemberCluster{}, clusters...))
			case len(clusters) == 0:
				env.Notef("This cluster has no members. To join one: kubectl roster cluster add NAME --member-context CONTEXT")
				return nil
			}
			return show(env, clusters)
		},
	}
	cli.AddOutputFlag(cmd, &format, "table", "json", "yaml")
	return cmd
}

func list(ctx context.Context, env *cli.Env) ([]adminv1.MemberCluster, error) {
	clients, err := env.Clients()
	if err != nil {
		return nil, err
	}
	return member.List(ctx, clients.Roster.AdminV1())
}

func show(env *cli.Env, clusters []adminv1.MemberCluster) error {
	table := cli.NewTable(env.Out, "NAME", "STATE", "USERS", "GROUPS", "BEHIND", "CREDENTIAL", "SERVER")
	for _, cluster := range clusters {
		status, credential := cluster.Status, "-"
		if ends := status.CredentialExpiresAt; ends != nil && ends.After(env.Now()) {
			credential = when.Span(ends.Sub(env.Now()).Truncate(time.Minute)) + " left"
		} else if ends != nil {
			credential = "expired"
		}
		table.Row(cluster.Name, state(&cluster), strconv.FormatInt(status.Users, 10), strconv.FormatInt(status.Groups, 10), behind(status, env.Now()), credential, cluster.Spec.Server)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, cluster := range clusters {
		if state(&cluster) != adminv1.ReasonReady {
			env.Notef("%s: %s", cluster.Name, member.Why(&cluster))
		}
		noteProblems(env, &cluster)
	}
	return nil
}

func noteProblems(env *cli.Env, cluster *adminv1.MemberCluster) {
	for _, problem := range cluster.Status.Problems {
		env.Notef("%s: %s", cluster.Name, problem)
	}
}

// state is the reason of Ready, if the controller has given one for this generation.
func state(cluster *adminv1.MemberCluster) string {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, adminv1.ConditionReady); ready != nil && ready.ObservedGeneration == cluster.Generation {
		return ready.Reason
	}
	return "Unknown"
}

func behind(status adminv1.MemberClusterStatus, now time.Time) string {
	if len(status.Pending) == 0 {
		return "-"
	}
	text := strconv.Itoa(len(status.Pending)) + " pending"
	if status.Pending[0] == adminv1.PendingAll {
		text = "all pending"
	}
	if status.BehindSince != nil {
		text += " for " + when.Span(max(time.Second, now.Sub(status.BehindSince.Time).Truncate(time.Second)))
	}
	return text
}
