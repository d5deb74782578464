package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// ErrNo ends a command that has printed "no" as its answer. The plugin exits with 1 and says no more.
var ErrNo = errors.New("the answer is no")

// UsageError is a mistake in the command line. The plugin exits with 2 for it, and 1 for other errors.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Args checks that a command has the named arguments. Names in brackets are optional, and a last
// one that ends in "..." may be repeated.
func Args(names ...string) cobra.PositionalArgs {
	repeats := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) && !repeats {
			return Usagef("unexpected argument %q", args[len(names)])
		}
		for i := range max(len(names), len(args)) {
			name := names[min(i, len(names)-1)]
			if i < len(args) && strings.TrimSpace(args[i]) == "" || i >= len(args) && !strings.HasPrefix(name, "[") {
				return Usagef("%s is missing", strings.Trim(name, "[]."))
			}
		}
		return nil
	}
}

// Hint names the fix for an error that any command can meet, or returns "".
func Hint(err error) string {
	switch {
	case notInstalled(err):
		return "Roster is not installed in this cluster. Check --context, or install it: kubectl apply -k artifacts/install"
	case apierrors.IsUnauthorized(err):
		return "The cluster does not accept your credential: it may have expired or been revoked. Log in again, or ask for a new kubeconfig."
	}
	return ""
}

// notInstalled tells a missing CRD from a missing object: only for the latter does the server send a Status.
func notInstalled(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && apierrors.IsNotFound(err) &&
		apierrors.HasStatusCause(err, metav1.CauseTypeUnexpectedServerResponse) && status.ErrStatus.Details.Group == adminv1.GroupName
}
