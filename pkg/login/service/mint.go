package service

// Every token and kubeconfig that the service hands out is made in this file or, for a member cluster, in members.go.

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Token mints a token for the API server.
func (l *Login) Token(ctx context.Context) (protocol.Token, error) {
	token, err := l.service.sessions.Mint(ctx, l.user, l.session, l.service.options.TokenTTL, time.Now())
	if errors.Is(err, session.ErrAccountReplaced) {
		err = ended(reasonNoAccount)
	}
	if err != nil {
		return protocol.Token{}, err
	}
	return l.answer(token), nil
}

// Renew is Token for the plugin.
func (l *Login) Renew(ctx context.Context) (protocol.Token, error) {
	hub := make(chan bool, 1)
	go func() { hub <- l.service.isHub(ctx) }()
	token, err := l.Token(ctx)
	token.Hub = <-hub
	return token, err
}

func (l *Login) answer(token session.Token) protocol.Token {
	left := time.Until(access.Earlier(token.Expires, l.session.Expires))
	return protocol.Token{Token: token.Value, ExpiresInSeconds: int64(left.Seconds())}
}

// APIConfig returns a config with which the service acts as the person, and with none of its own rights.
func (l *Login) APIConfig(ctx context.Context) (*rest.Config, error) {
	token, err := l.Token(ctx)
	if err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(l.service.options.API)
	config.BearerToken = token.Token
	return config, nil
}

// Describe returns what a client needs in order to use the session.
func (l *Login) Describe(ctx context.Context) protocol.Session {
	described := protocol.Session{
		Ticket: l.Ticket(), Expires: l.session.Expires, User: l.user.Name,
		DefaultNamespace: l.defaultNamespace(ctx), Cluster: l.service.options.Cluster,
	}
	members, _ := l.Members(ctx) // Failing now would waste the person's code or invite. The next renewal asks again.
	for _, m := range members {
		described.Members = append(described.Members, m.Member)
	}
	return described
}

func (l *Login) defaultNamespace(ctx context.Context) string {
	claims, err := l.writtenClaims(ctx)
	if err != nil {
		// Failing now would waste the person's code or invite, just for a default namespace.
		claims = access.OwnClaims(l.user, time.Now())
	}
	return kubeconfig.DefaultNamespace(l.user, l.service.options.Directory, claims)
}

// Kubeconfig returns a kubeconfig that needs no plugin. It ends when a login from the plugin made at the
// same moment as this one would.
func (l *Login) Kubeconfig(ctx context.Context, device string) ([]byte, error) {
	s := l.service
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := s.makeRoom(ctx, l.person, l.session.ID); err != nil {
		return nil, err
	}
	details := l.details(session.OriginKubeconfig, device)
	details.RefreshHash = downloadHash(l.way)
	// A reset or a password change writes the credential, and then lists the sessions. This creates the session,
	// and then reads the credential. So either they find the new session, or this finds the new credential.
	made, err := l.issue(ctx, details, time.Until(l.session.Created.Add(s.options.SessionTTL)), func() error {
		_, err := s.Resume(ctx, l.caller, l.Ticket())
		return err
	})
	if err != nil {
		return nil, err
	}
	return made.write(ctx)
}

// downloadHash ties a download to the way that it was made with. No ticket matches it.
func downloadHash(way Way) []byte { return keyedHash(way.stamp, "download") }

// download is a kubeconfig for this cluster alone, and its session.
type download struct {
	login   *Login
	session *session.Session
	config  *clientcmdapi.Config
}

// write adds the member clusters, and returns the file.
func (d *download) write(ctx context.Context) ([]byte, error) {
	comments := d.login.addMembers(ctx, d.config, d.session)
	file, err := clientcmd.Write(*d.config)
	return append([]byte(comments), file...), err
}

// issue returns a kubeconfig whose one token has a session of its own, if confirm agrees once that exists.
func (l *Login) issue(ctx context.Context, details session.Details, ttl time.Duration, confirm func() error) (*download, error) {
	s := l.service
	issued, token, err := s.sessions.Issue(ctx, l.user, l.account, details, ttl, time.Now())
	if err != nil {
		return nil, err
	}
	if err := confirm(); err != nil {
		return nil, s.discard(ctx, issued, err)
	}
	l.caller.subject = issued.ID
	auth := &clientcmdapi.AuthInfo{Token: token.Value}
	return &download{l, issued, kubeconfig.New(s.options.Cluster, s.options.Directory, l.user.Name, l.defaultNamespace(ctx), auth)}, nil
}

// discard ends a session that must not be handed out, and returns why.
func (s *Service) discard(ctx context.Context, made *session.Session, cause error) error {
	if err := s.sessions.Discard(ctx, made); err != nil {
		return errors.Join(cause, err)
	}
	return cause
}
