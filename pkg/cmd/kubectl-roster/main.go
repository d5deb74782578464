// Command kubectl-roster is the kubectl plugin: with it on the PATH, run "kubectl roster".
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // An administrator's kubeconfig may use it.

	"github.com/kuberoster/roster/pkg/cli"
	_ "github.com/kuberoster/roster/pkg/cli/login/shortcut" // It may answer kubectl, and exit, before main runs.
	"github.com/kuberoster/roster/pkg/cli/root"
)

func main() {
	// The first signal lets a command clean up; a second ends it at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	args := os.Args[1:]
	// kubectl asks a program of this name to complete a plugin's arguments, so a link is all it takes.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	os.Exit(root.Run(ctx, cli.NewEnv(genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}), args))
}
