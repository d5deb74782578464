// Package verbosity keeps credentials out of the logs of Roster's servers.
package verbosity

import (
	"errors"
	"flag"

	"k8s.io/klog/v2"
)

// Check refuses klog settings at which client-go logs the bodies of requests: those hold tokens,
// hashes and seeds.
func Check(logger klog.Logger) error {
	if vmodule := flag.Lookup("vmodule"); logger.V(8).Enabled() || vmodule != nil && vmodule.Value.String() != "" {
		return errors.New("-v above 7, or -vmodule, could put credentials in the log")
	}
	return nil
}
