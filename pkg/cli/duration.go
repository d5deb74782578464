package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/when"
)

type durationValue time.Duration

func (d *durationValue) Type() string   { return "duration" }
func (d *durationValue) String() string { return when.Span(time.Duration(*d)) }

func (d *durationValue) Set(text string) error {
	length, err := when.Duration(text)
	*d = durationValue(length)
	return err
}

// AddDurationFlag adds a flag that takes 4h, 30d and the like. What length holds is the default.
func AddDurationFlag(cmd *cobra.Command, length *time.Duration, name, usage string) {
	cmd.Flags().Var((*durationValue)(length), name, usage)
	if *length == 0 {
		cmd.Flags().Lookup(name).DefValue = ""
	}
	CompleteFlag(cmd, name, cobra.NoFileCompletions)
}
