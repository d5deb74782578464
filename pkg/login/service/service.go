// Package service decides who may sign in and what a session may do. It keeps no state that matters:
// every answer comes from what the API server holds at that moment, so any replica can give it.
package service

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	adminv1client "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
	"github.com/kuberoster/roster/pkg/login/seal"
)

// Hasher is a password.Hasher.
type Hasher interface {
	Hash(ctx context.Context, password string) (string, error)
	Verify(ctx context.Context, password, hash string) (bool, error)
}

// Options are a Service's world and settings.
type Options struct {
	Core  corev1client.CoreV1Interface
	Admin adminv1client.AdminV1Interface
	// API says how to reach the API server as someone else. Its own credential is never used.
	API       *rest.Config
	Hasher    Hasher
	Key       *seal.Key
	Directory string
	// URL is where people reach the service. Passkeys are made for it, and it is the audience of jobs' tokens.
	URL string
	// Cluster goes into kubeconfigs.
	Cluster                 kubeconfig.Cluster
	TokenTTL, SessionTTL    time.Duration
	RequireTOTP             bool
	NoPasswords, NoPasskeys bool
	Providers               []*provider.Provider
	// MaxJobs is how many jobs may be signed in as one User.
	MaxJobs int
}

// Service is safe for concurrent use.
type Service struct {
	options     Options
	credentials credential.Store
	sessions    session.Store
	addresses   *addressLimiter
	// passkeys is nil if they are off, and declared if there is no provider.
	passkeys *webauthn.WebAuthn
	declared cache.SharedInformer
	// lookUps holds a place for each sign-in that is reading from the API server, and exchanges for each job.
	lookUps, exchanges chan struct{}
}

// New returns a Service, which needs Run if it has providers.
func New(options Options) *Service {
	s := &Service{
		options:     options,
		credentials: credential.Store{Core: options.Core},
		sessions:    session.Store{Core: options.Core},
		addresses:   newAddressLimiter(),
		lookUps:     make(chan struct{}, maxLookUps),
		exchanges:   make(chan struct{}, maxExchanges),
	}
	if !options.NoPasskeys {
		s.passkeys = newPasskeys(options.URL)
	}
	if len(options.Providers) > 0 {
		s.declared = newDeclared(options.Admin.Users(options.Directory))
	}
	return s
}

// Info returns what anyone may know.
func (s *Service) Info() protocol.Info {
	return protocol.Info{CodeRequired: s.options.RequireTOTP, NoPasswords: s.options.NoPasswords, Browser: true}
}

var errBusy = errors.New("too many sign-ins are under way")

// enter waits for one of a limited number of places.
func enter(ctx context.Context, places chan struct{}) (leave func(), err error) {
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, errBusy
	}
}

// holders is credential.Store.Holders, in its turn.
func (s *Service) holders(ctx context.Context, label string) ([]string, error) {
	leave, err := enter(ctx, s.lookUps)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.credentials.Holders(ctx, s.options.Directory, label)
}

// Caller is who makes one request. The Service adds what it learns of them, for the audit line.
type Caller struct {
	Address netip.Addr
	// Origin is session.OriginLogin for the plugin and session.OriginBrowser for the page.
	Origin session.Origin

	// user is only ever the name of a real User: people type passwords into the wrong field.
	user, session string
	// subject is another session that the request made or ended.
	subject string
	// way is what the session began with, and identity whom a provider vouched for.
	way, identity string
	// detail adds to a refusal's reason, or names what was changed.
	detail string
	begun  bool
}

// Begun notes that the request only sent the browser to a provider, so that it is not logged as a success.
func (c *Caller) Begun() { c.begun = true }

// Audit logs the outcome of a request.
func (c *Caller) Audit(ctx context.Context, event string, err error) {
	outcome, details := "success", []any{"user", c.user, "session", c.session, "address", c.Address.String(), "via", string(c.Origin)}
	for _, field := range [][2]string{{"subject", c.subject}, {"way", c.way}, {"identity", c.identity}, {"detail", c.detail}} {
		if field[1] != "" {
			details = append(details, field[0], field[1])
		}
	}
	if c.begun {
		outcome = "begun"
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		outcome, details = "refused", append(details, "reason", refusal.Reason)
	}
	if _, bare := err.(*Refusal); err != nil && !bare { //nolint:errorlint // A wrapped Refusal has a cause to log.
		outcome, details = "error", append(details, "err", err)
	}
	klog.FromContext(ctx).Info("Audit", append([]any{"event", event, "outcome", outcome}, details...)...)
}

// Refusal keeps what the caller is told apart from what the audit log is.
type Refusal struct {
	Public protocol.Error
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal. The reason is a constant, never the caller's text.
func Refuse(kind protocol.Kind, reason, message string) error {
	return &Refusal{Public: protocol.Error{Kind: kind, Message: message}, Reason: reason}
}

// Public returns all that a caller may know of an error.
func Public(err error) protocol.Error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Public
	}
	if errors.Is(err, password.ErrBusy) || errors.Is(err, errBusy) {
		return protocol.Error{Kind: protocol.Unavailable, Message: "the login service is busy; try again in a minute"}
	}
	return protocol.Error{Kind: protocol.Unavailable, Message: "the login service could not finish the request; try again, and tell an administrator if this lasts"}
}

// detach returns a context for writes that must finish even if the caller hangs up.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
