package cli

import (
	"time"

	"github.com/spf13/cobra"
)

// Wait is the value of --wait and --timeout.
type Wait struct {
	on      bool
	timeout time.Duration
}

// AddWaitFlags adds --wait and --timeout to a command that may take access away.
func AddWaitFlags(cmd *cobra.Command, wait *Wait) {
	AddTimeoutFlag(cmd, wait)
	cmd.Flags().BoolVar(&wait.on, "wait", true, "Wait until the change has taken effect, and fail if access that should end has not")
}

// AddTimeoutFlag adds --timeout to a command that always waits.
func AddTimeoutFlag(cmd *cobra.Command, wait *Wait) {
	*wait = Wait{on: true, timeout: 30 * time.Second}
	AddDurationFlag(cmd, &wait.timeout, "timeout", "How long to wait for access to end")
}

// Limit returns how long to wait, which is zero for not at all.
func (w Wait) Limit() time.Duration {
	if !w.on {
		return 0
	}
	return w.timeout
}
