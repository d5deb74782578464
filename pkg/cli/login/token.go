package login

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/login/client"
)

const tokenName = "token"

func tokenCommand(env *cli.Env) *cobra.Command {
	var flags profileFlags
	cmd := &cobra.Command{
		Use:   tokenName,
		Short: "Print a token for kubectl, renewing it if need be (kubectl runs this for you)",
		Long:  "Print an ExecCredential for a login, renewing its token if need be. With no --url it is the current context's login.",
		Args:  cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx := cmd.Context()
			var profile client.Profile
			if flags.url == "" {
				profile, err = currentProfile(env)
			} else {
				profile, err = flags.profile(env)
			}
			if err != nil {
				return err
			}
			entry, err := profile.Token(ctx)
			if ask := newPrompter(env); errors.Is(err, client.ErrNoSession) && ask.terminal() && mayPrompt() {
				env.Notef("Sign in again as %s at %s.", profile.User, profile.URL)
				if err = signInAgain(cmd, ask, profile); err == nil {
					entry, err = profile.Token(ctx)
				}
			}
			if err != nil {
				return explain(profile, err)
			}
			return json.NewEncoder(env.Out).Encode(clientauthv1.ExecCredential{
				TypeMeta: metav1.TypeMeta{APIVersion: clientauthv1.SchemeGroupVersion.String(), Kind: "ExecCredential"},
				Status:   &clientauthv1.ExecCredentialStatus{Token: entry.Token, ExpirationTimestamp: &metav1.Time{Time: entry.TokenExpires}},
			})
		},
	}
	flags.addWithURL(cmd.Flags())
	cmd.MarkFlagsRequiredTogether("url", "username")
	return cmd
}

// signInAgain prompts with the cache unlocked, so that runs with no terminal still fail at once.
func signInAgain(cmd *cobra.Command, ask *prompter, profile client.Profile) error {
	service, err := profile.Client()
	if err != nil {
		return err
	}
	session, err := signIn(cmd.Context(), ask, service, profile.User)
	if err != nil {
		return err
	}
	return profile.Save(cmd.Context(), service, session)
}

// mayPrompt is false if the calling program has kept standard input for itself.
func mayPrompt() bool {
	info, called := os.LookupEnv("KUBERNETES_EXEC_INFO")
	var request clientauthv1.ExecCredential
	return !called || json.Unmarshal([]byte(info), &request) == nil && request.Spec.Interactive
}
