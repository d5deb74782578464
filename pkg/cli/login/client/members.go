package client

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Each member cluster has a cache file and a lock of its own, so one that hangs delays no other. The file
// holds an Entry with the login's ticket, and counts only while the login has that ticket.

const memberInfix = ".member-"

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
	return p.update(ctx, func(entry *Entry) error {
		if entry.Ticket != login.Ticket {
			*entry = Entry{Ticket: login.Ticket}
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
		err = errors.Join(err, p.Login().update(ctx, func(entry *Entry) error {
			if entry.Ticket == ticket {
				*entry = Entry{}
			}
			return nil
		}))
	}
	return token, err
}

// eraseMembers removes the members' tokens from this machine. They are of no use once the session has ended,
// so a failure is no matter.
func (c Cache) eraseMembers() {
	files, _ := os.ReadDir(filepath.Dir(c.Path))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(c.Path)+memberInfix) && strings.HasSuffix(file.Name(), ".json") {
			_ = os.Remove(filepath.Join(filepath.Dir(c.Path), file.Name()))
		}
	}
}
