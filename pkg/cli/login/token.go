package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/cache"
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
			if flags.member != "" && len(validation.IsDNS1123Label(flags.member)) > 0 {
				return cli.Usagef("--member takes the name of a member cluster")
			}
			if flags.url == "" {
				profile, err = currentTokenProfile(env)
			} else {
				profile, err = flags.profile(env)
			}
			if err != nil {
				return err
			}
			profile.Member = cmp.Or(flags.member, profile.Member)
			entry, err := currentToken(cmd.Context(), newPrompter(env), profile)
			if err != nil {
				return explain(profile, err)
			}
			return entry.Print(env.Out)
		},
	}
	flags.addWithURL(cmd.Flags())
	cmd.MarkFlagsRequiredTogether("url", "username")
	return cmd
}

func currentToken(ctx context.Context, ask *prompter, profile client.Profile) (cache.Entry, error) {
	file, err := profile.Cache()
	if err != nil {
		return cache.Entry{}, err
	}
	profile.Renewed = func(ctx context.Context, service *client.Client, ticket string, hub bool) {
		catchUp(ctx, ask.env, profile.Login(), service, ticket, hub)
	}
	// Running the plugin a second time is kubectl's only sign that the API server refused a token. That
	// request has failed by then, so troubling the person would not save it.
	info, byKubectl := os.LookupEnv("KUBERNETES_EXEC_INFO")
	refused, get := byKubectl && file.AskedAgain(os.Getppid()), profile.Token
	if refused {
		get = profile.Recheck
	}
	entry, err := get(ctx)
	// The calling program may have kept standard input for itself.
	var request clientauthv1.ExecCredential
	mayAsk := ask.terminal() && (!byKubectl || json.Unmarshal([]byte(info), &request) == nil && request.Spec.Interactive)
	reachesPerson := !refused && (mayAsk || profile.Browser && opensBrowser(profile))
	if !errors.Is(err, client.ErrNoSession) || profile.IDTokenFile == "" && !reachesPerson {
		return entry, err
	}

	login := profile.Login()
	err = login.SignInOnce(ctx, func() error {
		if profile.IDTokenFile == "" {
			ask.env.Notef("Sign in again as %s at %s.", profile.User, profile.URL)
		}
		service, err := profile.Client()
		if err != nil {
			return err
		}
		session, err := signIn(ctx, ask, service, &login, mayAsk)
		if err != nil {
			return err
		}
		return login.Save(ctx, service, session)
	})
	if err != nil {
		return cache.Entry{}, err
	}
	return profile.Token(ctx)
}
