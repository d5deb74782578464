package people

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
)

// addIdentityFlag adds --identity. Each is named after its provider, and a second one there is "google-2".
func addIdentityFlag(flags *pflag.FlagSet, spec *adminv1.UserSpec) {
	usage := "Who may sign in as the User, as `PROVIDER:WHO`. WHO is an email, the provider's ID for the account, or claims such as repository_id=74,ref=refs/heads/main. May be repeated"
	flags.Func("identity", usage, func(value string) error {
		provider, who, ok := strings.Cut(value, ":")
		if !ok {
			return errors.New("write PROVIDER:WHO, such as google:lena@example.com")
		}
		identity, err := validation.ParseIdentity(provider, who)
		if err != nil {
			return err
		}
		count := 1
		for _, earlier := range spec.Identities {
			if earlier.Provider == provider {
				count++
				identity.Name = fmt.Sprintf("%.60s-%d", provider, count)
			}
		}
		spec.Identities = append(spec.Identities, identity)
		return nil
	})
}
