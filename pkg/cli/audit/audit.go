// Package audit holds the commands that answer a reviewer: access, why, who-can and report.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/when"
)

const (
	defaultSoon = 14 * 24 * time.Hour
	defaultIdle = 90 * 24 * time.Hour
	clusterWide = cli.ClusterWide
)

// Commands returns access, why, who-can, report and history.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newAccess(env), newWhy(env), newWhoCan(env), newReport(env), newHistory(env)}
}

func newReviewer(ctx context.Context, env *cli.Env, objects *review.Objects) (review.Reviewer, error) {
	directory, err := env.Directory(ctx)
	reviewer := review.Reviewer{Objects: objects, Directory: directory, Now: env.Now(), Soon: defaultSoon, Idle: defaultIdle}
	if err == nil && checkNamespace(reviewer, directory) != nil {
		// With the wrong directory, every grant beyond a User's own namespace would look refused.
		err = fmt.Errorf("the directory namespace %s does not exist; name the right one with --directory-namespace", directory)
	}
	return reviewer, err
}

func reviewCluster(ctx context.Context, env *cli.Env) (review.Reviewer, error) {
	clients, err := env.Clients()
	if err != nil {
		return review.Reviewer{}, err
	}
	objects, err := review.Load(ctx, clients.Kube, clients.Roster)
	if err != nil {
		return review.Reviewer{}, err
	}
	return newReviewer(ctx, env, objects)
}

var rowHeadings = []string{"ROLE", "ALLOWS", "WHERE", "WHY", "UNTIL", "FLAGS", "REASON"}

var stateFlags = map[review.State]string{
	review.Pending: "not-bound-yet", review.Dormant: "no-account", review.NoRole: "no-such-role",
	review.Confirmed: "confirmed", review.Unconfirmed: "not-confirmed",
}

func rowCells(row *review.Row, zone *time.Location) []string {
	why := row.Why
	if row.Binding != "" {
		why += ": binding " + row.Binding
	}
	var flags []string
	if row.Administrator {
		flags = append(flags, "administrator")
	}
	if row.EndsSoon {
		flags = append(flags, "ends-soon")
	}
	if row.Pattern != "" {
		flags = append(flags, "pattern("+row.Pattern+")")
	}
	if flag := stateFlags[row.State]; flag != "" {
		flags = append(flags, flag)
	}
	where := cmp.Or(strings.Join(row.Namespaces, ","), clusterWide)
	return []string{role(&row.Entry), row.Words(), where, why, until(&row.Entry, zone), strings.Join(flags, ","), row.Reason}
}

func role(entry *review.Entry) string { return entry.RoleKind + "/" + entry.Role }

func until(entry *review.Entry, zone *time.Location) string {
	switch {
	case entry.State.GivesNothing():
		return "not in force"
	case entry.Until.IsZero():
		return "never ends"
	}
	return when.Format(entry.Until.In(zone))
}

// who adds a status that is not the usual one.
func who(holder *review.Holder) string {
	if holder.Status == "" || holder.Status == string(account.Active) {
		return holder.ID
	}
	return holder.ID + " (" + holder.Status + ")"
}
