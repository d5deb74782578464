package client

import (
	"context"
	"errors"
	"time"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const (
	// renewTimeout includes the wait for the lock, so that parallel runs do not time out one after another.
	renewTimeout = 15 * time.Second
	// earlyTimeout is for a renewal while the old token still works. If it runs out, the next runs do not
	// wait for the service again until that token ends or retryInterval has passed.
	earlyTimeout  = 2 * time.Second
	retryInterval = time.Minute
	markHung      = ".hung"
	// Some programs ask for a token again with no cause, so a recheck is seldom.
	recheckInterval = 5 * time.Second
	// After a sign-in that was abandoned, the runs that waited for it open no browser of their own.
	abandonedInterval = 10 * time.Second
	markAbandoned     = ".abandoned"
)

// ErrNoSession means that the person must log in.
var ErrNoSession = errors.New("there is no session")

// Profile is one person's standing with one service, on this machine.
type Profile struct {
	URL, User string
	// Member, if set, is the member cluster that tokens are for.
	Member string
	// CAFile is empty for the system's roots.
	CAFile   string
	CacheDir string
	Now      func() time.Time
	// Browser, or the file with a job's token, says how to sign in again. With neither it is by password.
	// Paste keeps a browser from being opened on this machine.
	Browser, Paste bool
	IDTokenFile    string
	// Renewed, unless it is nil, runs in the one process that has renewed the token. hub says that the
	// service has member clusters.
	Renewed func(ctx context.Context, client *Client, ticket string, hub bool)
}

// Client returns a client for the profile's service.
func (p Profile) Client() (*Client, error) { return New(p.URL, p.CAFile) }

// Cache returns the profile's cache.
func (p Profile) Cache() (cache.Cache, error) {
	login, err := cache.Open(p.CacheDir, p.URL, p.User)
	return login.Member(p.Member), err
}

// update erases a session that the service says has ended.
func (p Profile) update(ctx context.Context, change func(*cache.Entry) error) error {
	file, err := p.Cache()
	if err != nil {
		return err
	}
	return file.Update(ctx, func(entry *cache.Entry) error {
		err := change(entry)
		if Is(err, protocol.Ended) {
			*entry, err = cache.Entry{}, ErrNoSession
		}
		return err
	})
}

// Cached returns the stored session, or ErrNoSession. It makes no request.
func (p Profile) Cached() (cache.Entry, error) {
	file, err := p.Cache()
	if err != nil {
		return cache.Entry{}, err
	}
	entry, err := file.Read()
	if err == nil && entry.Ticket == "" {
		err = ErrNoSession
	}
	return entry, err
}

// Token returns an entry with a token that is good, renewing it only when it is about to expire.
func (p Profile) Token(ctx context.Context) (cache.Entry, error) {
	if err := p.follow(ctx); err != nil {
		return cache.Entry{}, err
	}
	cached, err := p.Cached()
	if err != nil || cached.Fresh(p.Now()) {
		return cached, err
	}
	return p.renew(ctx, cached)
}

// Recheck is Token for a caller whose token may have been refused: it asks the service, which knows
// whether the session has ended.
func (p Profile) Recheck(ctx context.Context) (cache.Entry, error) {
	if err := p.follow(ctx); err != nil {
		return cache.Entry{}, err
	}
	file, err := p.Cache()
	if err != nil {
		return cache.Entry{}, err
	}
	if cached, err := file.Read(); err == nil && cached.Fresh(p.Now()) && !file.WrittenWithin("", recheckInterval) {
		return p.renew(ctx, cached)
	}
	return p.Token(ctx)
}

// renew replaces the old entry's token, unless another process just has.
func (p Profile) renew(ctx context.Context, old cache.Entry) (cache.Entry, error) {
	file, err := p.Cache()
	if err != nil {
		return cache.Entry{}, err
	}
	timeout := renewTimeout
	if p.Now().Add(2 * earlyTimeout).Before(old.TokenExpires) {
		if timeout = earlyTimeout; file.WrittenWithin(markHung, retryInterval) {
			return old, nil
		}
	}
	client, err := p.Client()
	if err != nil {
		return cache.Entry{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result := old
	err = p.update(ctx, func(entry *cache.Entry) error {
		if entry.Ticket == "" {
			return ErrNoSession
		}
		if entry.Token == old.Token || !entry.Fresh(p.Now()) {
			asked := p.Now()
			token, err := p.mint(ctx, client, entry.Ticket)
			if err != nil {
				return err
			}
			entry.Token, entry.TokenExpires = token.Token, asked.Add(time.Duration(token.ExpiresInSeconds)*time.Second).UTC().Truncate(time.Second)
			if p.Renewed != nil {
				ctx, cancel := context.WithTimeout(ctx, earlyTimeout)
				defer cancel()
				p.Renewed(ctx, client, entry.Ticket, token.Hub)
			}
		}
		result = *entry
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		file.Mark(markHung)
	}
	// While the service is down, the old token serves to its end.
	if err != nil && (errors.Is(err, ErrNoSession) || !p.Now().Before(result.TokenExpires)) {
		return cache.Entry{}, err
	}
	return result, nil
}

// SignInOnce runs signIn, which saves a session, unless another process does so first. The entry stays
// unlocked meanwhile, so that runs which may not sign in still fail at once.
func (p Profile) SignInOnce(ctx context.Context, signIn func() error) error {
	file, err := p.Cache()
	if err != nil {
		return err
	}
	lock, err := file.Lock(ctx, ".signing-in")
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := p.Cached(); !errors.Is(err, ErrNoSession) || file.WrittenWithin(markAbandoned, abandonedInterval) {
		return err
	}
	if err = signIn(); err != nil && p.Browser {
		file.Mark(markAbandoned)
	}
	return err
}

// Save stores a new session, and ends the one that it replaces.
func (p Profile) Save(ctx context.Context, client *Client, session protocol.Session) error {
	var replaced string
	err := p.update(ctx, func(entry *cache.Entry) error {
		replaced, *entry = entry.Ticket, cache.Entry{Ticket: session.Ticket}
		return nil
	})
	if err == nil && replaced != "" {
		_ = client.SignOut(ctx, replaced) // It expires by itself, and its ticket is erased.
	}
	return err
}

// ChangePassword holds the lock until the new session is stored, so no renewal falls in the gap.
func (p Profile) ChangePassword(ctx context.Context, client *Client, request protocol.PasswordChange) error {
	return p.update(ctx, func(entry *cache.Entry) error {
		session, err := client.ChangePassword(ctx, entry.Ticket, request)
		if err == nil {
			*entry = cache.Entry{Ticket: session.Ticket}
		}
		return err
	})
}

// SignOut erases the session from this machine, and returns an error if it could not also be ended.
func (p Profile) SignOut(ctx context.Context) error {
	var ticket string
	err := p.update(ctx, func(entry *cache.Entry) error {
		if ticket, *entry = entry.Ticket, (cache.Entry{}); ticket == "" {
			return ErrNoSession
		}
		return nil
	})
	if file, err := p.Cache(); err == nil {
		file.EraseMembers()
	}
	if err != nil {
		return err
	}
	client, err := p.Client()
	if err == nil {
		err = client.SignOut(ctx, ticket)
	}
	if err != nil {
		return errors.Join(err, errors.New("the session is erased from this machine but has not ended; end it at "+p.URL))
	}
	return nil
}
