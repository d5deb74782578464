package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/history"
	"github.com/kuberoster/roster/pkg/when"
)

type historyOptions struct {
	*cli.Env
	format, name, in, since, until string
}

func newHistory(env *cli.Env) *cobra.Command {
	o := &historyOptions{Env: env, format: cli.FormatTable}
	cmd := &cobra.Command{
		Use:   "history [NAME]",
		Short: "Show who held what in the past: when, why and by whose change",
		Long: "Show each span of access that Roster gave: who held it, when, why, and who made the change. It includes\n" +
			"people who have since been deleted, and what became of each User.\n\n" +
			"--in covers all who had access to a namespace. -n covers only those who lived in one.",
		Example: `  kubectl roster history alice
  kubectl roster history --in prod --since 30d
  kubectl roster history --since 2027-01-01 --until 2027-03-31 -o csv > first-quarter.csv`,
		Args:              cli.Args("[NAME]"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, flag := range []string{"in", "since", "until"} {
				if cmd.Flags().Changed(flag) && cmd.Flag(flag).Value.String() == "" {
					return cli.Usagef("--%s needs a value", flag)
				}
			}
			if len(args) > 0 {
				o.name = args[0]
			}
			return o.run(cmd.Context())
		},
	}
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, formatCSV)
	cmd.Flags().StringVar(&o.in, "in", "", "Only the roles that applied in this namespace, cluster-wide ones included")
	cmd.Flags().StringVar(&o.since, "since", "", "Only what was held at or after this time: a date, or how long ago, such as 30d")
	cmd.Flags().StringVar(&o.until, "until", "", "Only what was held at or before this time: a date, which is included, or how long ago")
	cli.CompleteFlag(cmd, "in", cli.Complete(env.NamesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))))
	cli.CompleteFlag(cmd, "since", cobra.NoFileCompletions)
	cli.CompleteFlag(cmd, "until", cobra.NoFileCompletions)
	return cmd
}

func (o *historyOptions) run(ctx context.Context) error {
	query, err := o.period()
	if err != nil {
		return err
	}
	clients, directory, err := o.InDirectory(ctx)
	if err != nil {
		return err
	}
	query.In, query.Who = o.in, o.who(directory)
	answer, err := history.Read(ctx, clients.Kube.CoreV1(), query)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; you need the ClusterRole roster-history-reader in namespace %s", err, adminv1.SystemNamespace)
	}
	if err != nil {
		return err
	}
	if answer.Reach.LastWritten.IsZero() && len(answer.Reach.Damaged) == 0 {
		return fmt.Errorf("there is no history in namespace %s yet; the controller begins it with the first User", adminv1.SystemNamespace)
	}

	view := newHistoryView(answer, query, directory, clients.Config.Host, o.Now())
	switch o.format {
	case cli.FormatJSON:
		err = cli.Encode(o.Out, o.format, view)
	case formatCSV:
		err = view.writeCSV(o.Out)
	default:
		return view.print(o.Out)
	}
	for _, note := range view.Notes {
		o.Notef("%s", note)
	}
	return err
}

func (o *historyOptions) period() (query history.Query, err error) {
	now := o.Now()
	if o.since != "" {
		if query.Since, err = when.Past(o.since, now, false); err != nil {
			return query, cli.Usagef("--since: %w", err)
		}
	}
	if o.until != "" {
		if query.Until, err = when.Past(o.until, now, true); err != nil {
			return query, cli.Usagef("--until: %w", err)
		}
	}
	switch {
	case query.Since.After(now):
		return query, cli.Usagef("--since %s is in the future", when.Format(query.Since))
	case !query.Until.IsZero() && query.Since.After(query.Until):
		return query, cli.Usagef("--since %s is after --until %s", when.Format(query.Since), when.Format(query.Until))
	}
	return query, nil
}

// who takes any name that history prints. It needs no User to exist.
func (o *historyOptions) who(directory string) func(history.Who) bool {
	home := *o.Flags.Namespace
	if o.name == "" {
		return func(who history.Who) bool { return home == "" || who.Namespace == home }
	}
	wanted := review.ParseID(o.name)
	if wanted.Kind == review.KindRosterUser || wanted.Kind == rbacv1.ServiceAccountKind {
		wanted.Kind, wanted.Namespace = rbacv1.ServiceAccountKind, cmp.Or(wanted.Namespace, home, directory)
	}
	return func(who history.Who) bool {
		return who.Name == wanted.Name && who.Namespace == wanted.Namespace && who.Kind == wanted.Kind
	}
}

// historyView is an answer as people and programs get it.
type historyView struct {
	Cluster     string        `json:"cluster"`
	GeneratedAt time.Time     `json:"generatedAt"`
	In          string        `json:"in,omitzero"`
	Since       time.Time     `json:"since,omitzero"`
	Until       time.Time     `json:"until,omitzero"`
	Reach       history.Reach `json:"reach"`
	Notes       []string      `json:"notes"`
	Access      []heldRole    `json:"access"`
	Events      []userEvent   `json:"events"`

	zone      *time.Location
	directory string
}

type heldRole struct {
	ID       string      `json:"id"`
	Who      history.Who `json:"who"`
	RoleKind string      `json:"roleKind"`
	Role     string      `json:"role"`
	// Namespaces is empty for cluster-wide.
	Namespaces []string `json:"namespaces,omitempty"`
	// Member and Where are set for a role in a member cluster, in place of Namespaces.
	Member string `json:"member,omitzero"`
	Where  string `json:"where,omitzero"`
	history.Terms
	Began history.Change  `json:"began"`
	Ended *history.Change `json:"ended,omitzero"`
}

type userEvent struct {
	ID  string      `json:"id"`
	Who history.Who `json:"who"`
	history.Change
}

func newHistoryView(answer *history.Answer, query history.Query, directory, cluster string, now time.Time) *historyView {
	v := &historyView{
		Cluster: cluster, GeneratedAt: now.UTC().Truncate(time.Second), In: query.In, Since: query.Since.UTC(), Until: query.Until.UTC(), Reach: answer.Reach,
		Access: make([]heldRole, len(answer.Access)), Events: make([]userEvent, len(answer.Events)), zone: now.Location(), directory: directory,
	}
	id := func(who history.Who) string {
		switch {
		case who.UID != "" && who.Namespace == directory:
			return who.Name
		case who.UID != "":
			return who.Namespace + "/" + who.Name
		case who.Namespace != "":
			return who.Kind + ":" + who.Namespace + "/" + who.Name
		}
		return who.Kind + ":" + who.Name
	}
	for i, span := range answer.Access {
		v.Access[i] = heldRole{id(span.Who), span.Who, span.RoleKind, span.Role, span.Namespaces, span.Member, span.Where, span.Terms, span.Began, span.Ended}
	}
	for i, event := range answer.Events {
		v.Events[i] = userEvent{id(event.Who), event.Who, event.Change}
	}
	v.Notes = v.notes()
	return v
}

func (v *historyView) notes() []string {
	reach := v.Reach
	notes := []string{fmt.Sprintf("The record reaches back to %s, and was last written at %s.", v.time(reach.Since), v.time(reach.LastWritten))}
	if reach.Since.IsZero() {
		notes[0] = "No part of the record is known to be complete."
	} else if !v.Since.IsZero() && v.Since.Before(reach.Since) {
		notes = append(notes, "You asked about an earlier time. Access that ended before the record begins is missing.")
	}
	if reach.IndirectSince.After(reach.Since) {
		notes = append(notes, fmt.Sprintf("For access that began with no edit to a User or Group, as in a new namespace, and for very frequent requests, it reaches back only to %s.",
			v.time(reach.IndirectSince)))
	}
	if reach.MinorSince.After(reach.Since) {
		notes = append(notes, fmt.Sprintf("For tenants, and for Users that never held access, it reaches back only to %s.", v.time(reach.MinorSince)))
	}
	for _, gap := range reach.Gaps {
		notes = append(notes, fmt.Sprintf("It was restored from a backup, and knows nothing of %s to %s.", v.time(gap.From), v.time(gap.To)))
	}
	for _, damage := range reach.Damaged {
		notes = append(notes, "Some of it is missing: "+damage+".")
	}
	if slices.ContainsFunc(v.Access, func(held heldRole) bool { return held.Member != "" }) {
		notes = append(notes, "A role in a member cluster counts from when the hub gave it, until it ran out or the member confirmed its removal.")
	}
	return append(notes, "It covers only the access that Roster gave, and no binding that others made.")
}

func (v *historyView) time(t time.Time) string { return when.Format(t.In(v.zone)) }
