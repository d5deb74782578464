package login

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// profileFlags name a login. They are all that the kubeconfig holds of one: its secrets are in the cache.
type profileFlags struct {
	url, user, member, caFile, idTokenFile string
	browser, paste                         bool
}

func (f *profileFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.user, "username", "", "Who to sign in as")
	flags.StringVar(&f.caFile, "certificate-authority", "", "A PEM file with the login service's CA, if it is a private one")
	flags.BoolVar(&f.browser, "browser", false, "Sign in with a browser, where passkeys and providers work too")
	flags.BoolVar(&f.paste, "paste", false, "Like --browser, for one on another machine: print a link, and ask for a code. It is the default over SSH")
	flags.StringVar(&f.idTokenFile, "id-token-file", "", "For a job: a file with the JWT from its CI service. It needs --username")
}

func (f *profileFlags) addWithURL(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "url", "", "The login service's URL")
	flags.StringVar(&f.member, "member", "", "The member cluster that the token is for, if not the service's own")
	f.add(flags)
}

func (f *profileFlags) profile(env *cli.Env) (client.Profile, error) {
	serviceURL, err := invite.ServiceURL(f.url)
	if err != nil {
		return client.Profile{}, cli.Usagef("%w", err)
	}
	dir, err := cache.Dir()
	if err != nil {
		return client.Profile{}, err
	}
	return client.Profile{
		URL: serviceURL, User: f.user, Member: f.member, CAFile: f.caFile, CacheDir: dir, Now: env.Now,
		Browser: f.browser || f.paste, Paste: f.paste, IDTokenFile: f.idTokenFile,
	}, nil
}

// identityArgs are the flags that login and token share.
func identityArgs(profile client.Profile) []string {
	args := []string{"--username=" + profile.User}
	if profile.CAFile != "" {
		args = append(args, "--certificate-authority="+profile.CAFile)
	}
	switch {
	case profile.IDTokenFile != "":
		args = append(args, "--id-token-file="+profile.IDTokenFile)
	case profile.Paste:
		args = append(args, "--paste")
	case profile.Browser:
		args = append(args, "--browser")
	}
	return args
}

var plainWord = regexp.MustCompile(`^[-\w./:=@]+$`)

// loginLine returns the command that logs in again, fit to paste into a shell.
func loginLine(profile client.Profile) string {
	words := append([]string{"kubectl", "roster", "login", profile.URL}, identityArgs(profile)...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func explain(profile client.Profile, err error) error {
	if errors.Is(err, client.ErrNoSession) {
		return fmt.Errorf("your session has ended; run: %s", loginLine(profile))
	}
	return err
}

// currentProfile reads a login back from the context that mergeContext wrote.
func currentProfile(env *cli.Env) (client.Profile, error) {
	profile, err := currentTokenProfile(env)
	return profile.Login(), err
}

// currentTokenProfile is currentProfile with the context's member cluster, if it is for one.
func currentTokenProfile(env *cli.Env) (client.Profile, error) {
	config, err := configFiles(env).GetStartingConfig()
	if err != nil {
		return client.Profile{}, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	name := cmp.Or(*env.Flags.Context, config.CurrentContext)
	if context := config.Contexts[name]; context != nil {
		if auth := config.AuthInfos[context.AuthInfo]; auth != nil && auth.Exec != nil && len(auth.Exec.Args) > 0 && auth.Exec.Args[0] == tokenName {
			var found profileFlags
			flags := pflag.NewFlagSet(tokenName, pflag.ContinueOnError)
			flags.SetOutput(io.Discard)
			if found.addWithURL(flags); flags.Parse(auth.Exec.Args) == nil && found.url != "" && found.user != "" {
				return found.profile(env)
			}
		}
	}
	return client.Profile{}, fmt.Errorf("the context %q is not a Roster login; pick one with --context, or run: kubectl roster login URL", name)
}
