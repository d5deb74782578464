package service

import (
	"context"

	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Access is Claims for the plugin.
func (l *Login) Access(ctx context.Context) (protocol.Access, error) {
	claims, err := l.Claims(ctx)
	own := protocol.Access{User: l.user.Name, Grants: []protocol.HeldGrant{}}
	for _, claim := range claims {
		own.Grants = append(own.Grants, protocol.HeldGrant{Grant: *claim.Grant, Why: claim.Source(), Reason: claim.Reason(), Until: claim.Until.UTC()})
	}
	return own, err
}
