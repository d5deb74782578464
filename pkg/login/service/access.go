package service

import (
	"context"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Access is Claims and Members for the plugin.
func (l *Login) Access(ctx context.Context) (protocol.Access, error) {
	own := protocol.Access{User: l.user.Name, Grants: []protocol.HeldGrant{}}
	claims, err := l.Claims(ctx)
	if err != nil {
		return own, err
	}
	own.Grants = appendHeld(own.Grants, "", claims)
	members, err := l.Members(ctx)
	for _, m := range members {
		own.RemoteGrants = appendHeld(own.RemoteGrants, m.Name, m.Claims)
	}
	return own, err
}

func appendHeld(held []protocol.HeldGrant, cluster string, claims []access.Claim) []protocol.HeldGrant {
	for _, claim := range claims {
		held = append(held, protocol.HeldGrant{Cluster: cluster, Grant: *claim.Grant, Why: claim.Source(), Reason: claim.Reason(), Until: claim.Until.UTC()})
	}
	return held
}
