// Package verbosity keeps credentials out of the logs of Roster's servers.
package verbosity

import (
	"errors"
	"flag"

	"k8s.io/klog/v2"
)

// Check refuses klog settings at which client-go logs requests. Their bodies hold tokens, hashes and
// seeds, and a URL may hold a password typed in place of a name.
func Check(logger klog.Logger) error {
	if vmodule := flag.Lookup("vmodule"); logger.V(6).Enabled() || vmodule != nil && vmodule.Value.String() != "" {
		return errors.New("-v above 5, or -vmodule, could put credentials in the log")
	}
	return nil
}
