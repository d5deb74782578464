// Package root puts the plugin's commands together and turns their errors into messages and exit codes.
package root

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/audit"
	"github.com/kuberoster/roster/pkg/cli/backup"
	"github.com/kuberoster/roster/pkg/cli/clusters"
	"github.com/kuberoster/roster/pkg/cli/importing"
	"github.com/kuberoster/roster/pkg/cli/login"
	"github.com/kuberoster/roster/pkg/cli/people"
	"github.com/kuberoster/roster/pkg/cli/requests"
	"github.com/kuberoster/roster/pkg/cli/tokens"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/version"
)

// NewCommand returns "kubectl roster". Building it must stay cheap: kubectl runs "token" before every request.
func NewCommand(env *cli.Env) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-roster",
		Short:         "Give people and bots revocable access to a cluster",
		Long:          "Give people and bots revocable access to a cluster, and see who holds what.\nEvery command acts with your own permissions.",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl roster"},
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(env.In)
	root.SetOut(env.Out)
	root.SetErr(env.ErrOut)
	addSharedFlags(root, env)

	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	add("People and their access", append(people.Commands(env), importing.NewCommand(env))...)
	add("Ask and approve", requests.Commands(env)...)
	add("Credentials", tokens.Commands(env)...)
	add("Review", audit.Commands(env)...)
	add("Many clusters", clusters.NewCommand(env))
	add("Backup", backup.Commands(env)...)
	add("Login", login.Commands(env)...)
	return root
}

// addSharedFlags keeps all but the everyday kubeconfig flags out of each command's help, as kubectl does.
func addSharedFlags(root *cobra.Command, env *cli.Env) {
	flags := root.PersistentFlags()
	env.AddFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as"}, flag.Name)
	})
	root.AddCommand(&cobra.Command{
		Use:   "options",
		Short: "List the flags that every command takes",
		Args:  cli.Args(),
		Run: func(cmd *cobra.Command, _ []string) {
			flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = false })
			fmt.Fprint(cmd.OutOrStdout(), flags.FlagUsages())
		},
	})
	cli.CompleteFlag(root, "namespace", cli.Complete(env.NamesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))))
	cli.CompleteFlag(root, "context", cli.Complete(func(context.Context, []string) ([]string, error) {
		config, err := env.Flags.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), err
	}))
}

// Run runs a command line and returns the exit code: 0, 1 for a failure, 2 for a mistake in the command line.
func Run(ctx context.Context, env *cli.Env, args []string) int {
	root := NewCommand(env)
	root.SetArgs(append([]string{}, args...)) // Cobra takes nil to mean os.Args.
	// Cobra's own errors have no type, but they all come before a command starts.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, cli.ErrNo) {
		return 1
	}
	fmt.Fprintln(env.ErrOut, "error:", safetext.Lines(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\t", "\n  ")))
	if !started || errors.As(err, new(cli.UsageError)) {
		env.Notef("See '%s --help'.", cmd.CommandPath())
		return 2
	}
	if hint := cli.Hint(err); hint != "" {
		env.Notef("%s", hint)
	}
	return 1
}
