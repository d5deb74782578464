// Package clusters has the commands that join member clusters to a hub, list them and remove them.
package clusters

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
			latest, err := awaitLatest(cmd.Context(), env)
			if err != nil {
				return err
			}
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
			return show(env, clusters, latest)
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

// awaitLatest returns the present version of every User and Group, after a moment for the members to confirm them.
// A status that a stopped controller left behind still says Ready, and only these give it away.
func awaitLatest(ctx context.Context, env *cli.Env) (latest []member.Change, _ error) {
	clients, directory, err := env.InDirectory(ctx)
	if err != nil {
		return nil, err
	}
	users, usersErr := clients.Roster.AdminV1().Users(directory).List(ctx, metav1.ListOptions{})
	groups, groupsErr := clients.Roster.AdminV1().Groups(directory).List(ctx, metav1.ListOptions{})
	if err := cmp.Or(usersErr, groupsErr); err != nil {
		return nil, err
	}
	latest = []member.Change{member.UsersDeleted(users.Items), member.GroupsDeleted(groups.Items)}
	for i := range users.Items {
		latest = append(latest, member.UserChanged(&users.Items[i]))
	}
	for i := range groups.Items {
		latest = append(latest, member.GroupChanged(&groups.Items[i]))
	}
	_, err = member.Unconfirmed(ctx, clients.Kube, clients.Roster, time.Second, latest...)
	return latest, err
}

func show(env *cli.Env, clusters []adminv1.MemberCluster, latest []member.Change) error {
	for i := range clusters {
		if cluster := &clusters[i]; state(cluster) == adminv1.ReasonReady && slices.ContainsFunc(latest, func(c member.Change) bool { return !c.ConfirmedBy(cluster) }) {
			cluster.Status.Conditions = nil
		}
	}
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
