package client

import (
	"context"
	"errors"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Login returns the profile for the cluster that the service runs in. Its entry holds the session.
func (p Profile) Login() Profile {
	p.Member = ""
	return p
}

// follow makes a member's entry one of the login's present session.
func (p Profile) follow(ctx context.Context) error {
	if p.Member == "" {
		return nil
	}
	login, err := p.Login().Cached()
	if err != nil {
		return err
	}
	if own, err := p.Cached(); err == nil && own.Ticket == login.Ticket {
		return nil
	}
	return p.update(ctx, func(entry *cache.Entry) error {
		if entry.Ticket != login.Ticket {
			*entry = cache.Entry{Ticket: login.Ticket}
		}
		return nil
	})
}

// mint asks the service for the profile's token. If the session has ended, that goes for the whole login.
func (p Profile) mint(ctx context.Context, client *Client, ticket string) (protocol.Token, error) {
	if p.Member == "" {
		return client.Token(ctx, ticket)
	}
	token, err := client.MemberToken(ctx, ticket, p.Member)
	if Is(err, protocol.Ended) {
		err = errors.Join(err, p.Login().update(ctx, func(entry *cache.Entry) error {
			if entry.Ticket == ticket {
				*entry = cache.Entry{}
			}
			return nil
		}))
	}
	return token, err
}
