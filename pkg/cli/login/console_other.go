//go:build !windows

package login

import "io"

// allowEscapes has nothing to do: only a Windows console must be told to obey escape sequences.
func allowEscapes(io.Writer) bool { return true }
