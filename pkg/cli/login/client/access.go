package client

import (
	"context"

	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Access asks the service what the person holds.
func (p Profile) Access(ctx context.Context) (protocol.Access, error) {
	entry, err := p.Cached()
	if err != nil {
		return protocol.Access{}, err
	}
	client, err := p.Client()
	if err != nil {
		return protocol.Access{}, err
	}
	own, err := post[protocol.Access](ctx, client, protocol.PathAccess, entry.Ticket, protocol.Empty{})
	if Is(err, protocol.Ended) {
		err = ErrNoSession
	}
	return own, err
}
