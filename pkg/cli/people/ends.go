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

// parseExpires reads --expires for a User that exists. It returns nil for never.
func parseExpires(env *cli.Env, text string) (*metav1.Time, error) {
	if text == "never" {
		return nil, nil
	}
	return parseEnd(env, "expires", text)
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
