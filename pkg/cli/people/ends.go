package people

import (
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/when"
)

// ending is the value of --for and --until.
type ending struct {
	length time.Duration
	date   string
}

func (e *ending) addEndFlags(cmd *cobra.Command, what string) {
	cli.AddDurationFlag(cmd, &e.length, "for", "End the "+what+" after this long, such as 4h or 30d")
	cmd.Flags().StringVar(&e.date, "until", "", "End the "+what+` at a date, such as 2027-03-01 (through that day) or "2027-03-01 17:00"`)
	cmd.MarkFlagsMutuallyExclusive("for", "until")
}

// end returns nil for never.
func (e *ending) end(env *cli.Env, cmd *cobra.Command) (*metav1.Time, error) {
	switch {
	case cmd.Flags().Changed("until"):
		return parseEnd(env, "until", e.date)
	case e.length > 0:
		return &metav1.Time{Time: env.Now().Add(e.length).Truncate(time.Second)}, nil
	}
	return nil, nil
}

// expiry is the value of --expires for a User that exists.
type expiry struct {
	text string
	// given says that end, which is nil for never, replaces the User's.
	given bool
	end   *metav1.Time
}

func (e *expiry) addFlag(env *cli.Env, cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.text, "expires", "", "A new end for the User: a date, a time from now such as 30d, or never")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if e.given = cmd.Flags().Changed("expires"); e.given && e.text != "never" {
			e.end, err = parseEnd(env, "expires", e.text)
		}
		return err
	}
}

// parseEnd reads a flag that says when something should end.
func parseEnd(env *cli.Env, flag, text string) (*metav1.Time, error) {
	now := env.Now()
	end, err := when.Time(text, now)
	if err != nil {
		return nil, cli.Usagef("--%s: %w", flag, err)
	}
	if !end.After(now) {
		return nil, cli.Usagef("--%s: %s is in the past", flag, env.Moment(end))
	}
	return &metav1.Time{Time: end}, nil
}

// until is the end of an outcome, such as " until 2027-03-01 23:59:59 UTC (in 58d)".
func (c *change) until(end *metav1.Time) string {
	if end == nil {
		return ""
	}
	return " until " + c.Moment(end.Time)
}
