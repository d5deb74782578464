package login

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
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
			var profile client.Profile
			if flags.url == "" {
				profile, err = currentProfile(env)
			} else {
				profile, err = flags.profile(env)
			}
			if err != nil {
				return err
			}
			entry, err := currentToken(cmd.Context(), newPrompter(env), profile)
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

func currentToken(ctx context.Context, ask *prompter, profile client.Profile) (client.Entry, error) {
	cache, err := profile.Cache()
	if err != nil {
		return client.Entry{}, err
	}
	// Running the plugin a second time is kubectl's only sign that the API server refused a token. That
	// request has failed by then, so a prompt would not save it.
	info, byKubectl := os.LookupEnv("KUBERNETES_EXEC_INFO")
	if byKubectl && cache.AskedAgain(os.Getppid()) {
		return profile.Recheck(ctx)
	}
	// The calling program may have kept standard input for itself.
	var request clientauthv1.ExecCredential
	mayPrompt := ask.terminal() && (!byKubectl || json.Unmarshal([]byte(info), &request) == nil && request.Spec.Interactive)
	if entry, err := profile.Token(ctx); !errors.Is(err, client.ErrNoSession) || !mayPrompt {
		return entry, err
	}

	// The cache is unlocked meanwhile, so that runs with no terminal still fail at once.
	ask.env.Notef("Sign in again as %s at %s.", profile.User, profile.URL)
	service, err := profile.Client()
	if err != nil {
		return client.Entry{}, err
	}
	session, err := signIn(ctx, ask, service, profile.User)
	if err == nil {
		err = profile.Save(ctx, service, session)
	}
	if err != nil {
		return client.Entry{}, err
	}
	return profile.Token(ctx)
}
