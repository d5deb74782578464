// Package phrase puts lists into messages.
package phrase

import (
	"fmt"
	"strings"
)

// Few names the first items and counts the rest: "alice, bob and 3 more".
func Few(items []string, most int) string {
	if more := len(items) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), more)
	}
	return strings.Join(items, ", ")
}
