// Package tokens holds the commands that hand out and end credentials: kubeconfig, sessions and revoke.
package tokens

import (
	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
)

// Commands returns kubeconfig, sessions and revoke.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newKubeconfig(env), newSessions(env), newRevoke(env)}
}
