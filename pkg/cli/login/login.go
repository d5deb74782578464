package login

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func loginCommand(env *cli.Env) *cobra.Command {
	var flags profileFlags
	cmd := &cobra.Command{
		Use:   "login [URL]",
		Short: "Sign in, or accept an invite, and add the cluster to your kubeconfig",
		Long: "Sign in to a login service, or accept an invite link, and add the cluster to your kubeconfig as its current context.\n" +
			"With no URL it asks for one, which keeps a link out of your shell's history.\nWithout a terminal it reads each answer as a line of standard input.",
		Example: "  kubectl roster login https://login.example.com\n  kubectl roster login https://login.example.com --browser\n" +
			"  kubectl roster login https://login.example.com --username alice --certificate-authority ca.crt\n" +
			"  kubectl roster login https://login.example.com --username deploy --id-token-file token.jwt",
		Args: cli.Args("[URL]"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ask := newPrompter(env)
			if len(args) > 0 {
				flags.url = args[0]
			} else if flags.url, err = ask.line(cmd.Context(), "Login service's URL, or invite link"); err != nil {
				return err
			}
			return logIn(cmd.Context(), env, ask, flags)
		},
	}
	flags.add(cmd.Flags())
	cmd.MarkFlagsMutuallyExclusive("id-token-file", "browser")
	cmd.MarkFlagsMutuallyExclusive("id-token-file", "paste")
	return cmd
}

// splitLink takes the token, if any, off what was pasted.
func splitLink(text string) (serviceURL, token string) {
	serviceURL, token, _ = strings.Cut(strings.Trim(text, " \t<>"), invite.Path)
	if !strings.Contains(serviceURL, "://") {
		serviceURL = "https://" + serviceURL
	}
	// The sign-in page's own address is what a browser shows.
	serviceURL, _, _ = strings.Cut(serviceURL, "?")
	if rest, ok := strings.CutSuffix(serviceURL, "/login"); ok && !strings.HasSuffix(rest, "/") {
		serviceURL = rest
	}
	token, _, _ = strings.Cut(token, "?")
	return serviceURL, token
}

func logIn(ctx context.Context, env *cli.Env, ask *prompter, flags profileFlags) (err error) {
	var token string
	flags.url, token = splitLink(flags.url)
	if flags.idTokenFile != "" && (flags.user == "" || token != "") {
		return cli.Usagef("--id-token-file needs --username, and the service's URL without an invite")
	}
	// kubectl will run the plugin in other folders.
	for _, path := range []*string{&flags.caFile, &flags.idTokenFile} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	flags.user = strings.ToLower(strings.TrimSpace(flags.user))
	profile, err := flags.profile(env)
	if err != nil {
		return err
	}
	service, err := profile.Client()
	if err != nil {
		return err
	}
	// What is wrong with this machine should show before an invite or a code is spent.
	if _, err := configFiles(env).GetStartingConfig(); err != nil {
		return fmt.Errorf("loading the kubeconfig: %w", err)
	}
	if _, err := profile.Cached(); err != nil && !errors.Is(err, client.ErrNoSession) {
		return err
	}

	var session protocol.Session
	if token != "" {
		session, err = accept(ctx, ask, service, profile, token)
	} else {
		session, err = signIn(ctx, ask, service, &profile, true)
	}
	if err != nil {
		return err
	}
	profile.User = session.User
	var name string
	var members []string
	if err = profile.Save(ctx, service, session); err == nil {
		name, members, err = mergeContext(env, profile, session)
	}
	if err != nil {
		return fmt.Errorf("the service let you in, but: %w\nPut that right, then run: %s", err, loginLine(profile))
	}
	env.Notef("Logged in as %s until %s.", session.User, env.Moment(session.Expires))
	env.Notef("The current context is now %s.", name)
	if len(members) > 0 {
		env.Notef("For your other clusters, use --context with: %s.", strings.Join(members, ", "))
	}
	return nil
}

// signIn signs in as the profile says. If the service takes no passwords, it switches the profile to the browser.
func signIn(ctx context.Context, ask *prompter, service *client.Client, profile *client.Profile, mayAsk bool) (none protocol.Session, err error) {
	if profile.IDTokenFile != "" {
		token, err := os.ReadFile(profile.IDTokenFile)
		if err != nil {
			return none, fmt.Errorf("--id-token-file: %w", err)
		}
		return service.SignInJob(ctx, protocol.JobSignIn{User: profile.User, Token: strings.TrimPrefix(string(token), "\ufeff")})
	}
	// This call proves the address and the certificate before anyone types a password.
	info, err := service.Info(ctx)
	if err != nil {
		return none, err
	}
	if profile.Browser = profile.Browser || info.NoPasswords; profile.Browser {
		return signInWithBrowser(ctx, ask, service, *profile, mayAsk)
	}
	return signInWithPassword(ctx, ask, service, info, profile.User)
}

func signInWithPassword(ctx context.Context, ask *prompter, service *client.Client, info protocol.Info, user string) (none protocol.Session, err error) {
	if ask.terminal() {
		ask.env.Notef("For a passkey or single sign-on, log in with --browser.")
	}
	request := protocol.SignIn{User: user, Device: device()}
	if user == "" {
		if request.User, err = ask.line(ctx, "Username"); err != nil {
			return none, err
		}
	}
	if request.Password, err = ask.secret(ctx, "Password"); err != nil {
		return none, err
	}
	if request.Code, err = ask.code(ctx, info); err != nil {
		return none, err
	}
	return service.SignIn(ctx, request)
}

func accept(ctx context.Context, ask *prompter, service *client.Client, profile client.Profile, token string) (none protocol.Session, err error) {
	serviceURL := profile.URL
	invitation, err := service.Invitation(ctx, token)
	if err != nil {
		return none, err
	}
	if profile.Browser || invitation.NoPasswords {
		// Opening it from here would put the link on a command line, which others on the machine can read.
		profile.User, profile.Browser = invitation.User, true
		return none, fmt.Errorf("open the invite link in your browser, and then run: %s", loginLine(profile))
	}
	if !authenticator.ValidSeed(invitation.Seed) {
		return none, fmt.Errorf("%s sent no usable key for an authenticator", serviceURL)
	}
	ask.env.Notef("Setting up %s at %s.", invitation.User, serviceURL)
	request := protocol.Acceptance{InviteToken: protocol.InviteToken{Token: token}, Seed: invitation.Seed, Device: device()}
	askDeclared := func() (string, error) { return ask.secret(ctx, "Password that your administrator set") }
	if invitation.DeclaredPassword {
		request.Password, err = askDeclared()
	} else {
		request.Password, err = ask.newPassword(ctx, invitation.User)
	}
	if err != nil {
		return none, err
	}
	if err := ask.showKey(authenticator.URI(serviceURL, invitation.User, invitation.Seed), invitation.Seed); err != nil {
		return none, err
	}
	// Starting again would mean a new key and a second entry in the app, so a slip only asks again.
	for {
		if request.Code, err = ask.code(ctx, invitation.Info); err != nil {
			return none, err
		}
		session, err := service.Accept(ctx, request)
		if !ask.terminal() || !client.Is(err, protocol.Invalid) {
			return session, err
		}
		ask.env.Notef("Try again: %v.", err)
		if invitation.DeclaredPassword {
			if request.Password, err = askDeclared(); err != nil {
				return none, err
			}
		}
	}
}

func device() string {
	name, _ := os.Hostname() // It is only a label.
	return name
}
