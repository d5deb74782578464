package login

import (
	"context"
	"errors"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// ErrNotALogin means that the current context was not made by the login command.
var ErrNotALogin = errors.New("the context is not a Roster login")

// OwnAccess asks the current context's login service what the person holds.
func OwnAccess(ctx context.Context, env *cli.Env) (protocol.Access, error) {
	profile, err := currentProfile(env)
	if err != nil {
		return protocol.Access{}, errors.Join(ErrNotALogin, err)
	}
	own, err := profile.Access(ctx)
	return own, explain(profile, err)
}
