package cli

import (
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DryRun is the value of --dry-run.
type DryRun string

// The values of --dry-run. The flag alone means DryRunServer, which finds what a real run would refuse.
const (
	DryRunNone   DryRun = "none"
	DryRunServer DryRun = "server"
	DryRunClient DryRun = "client"
)

// AddFlag adds --dry-run.
func (d *DryRun) AddFlag(cmd *cobra.Command) {
	*d = DryRunNone
	addChoice(cmd, (*string)(d), "dry-run", "", "Change nothing: server has the API server check the change, client does not send it",
		[]string{string(DryRunNone), string(DryRunServer), string(DryRunClient)})
	cmd.Flags().Lookup("dry-run").NoOptDefVal = string(DryRunServer)
}

// On reports whether nothing may change.
func (d DryRun) On() bool { return d == DryRunServer || d == DryRunClient }

// Options returns the DryRun field of a request's options.
func (d DryRun) Options() []string {
	if d.On() {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// Suffix ends the line that reports a change.
func (d DryRun) Suffix() string {
	if d.On() {
		return " (" + string(d) + " dry run)"
	}
	return ""
}
