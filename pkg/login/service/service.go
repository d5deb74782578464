// Package service decides who may sign in and what a session may do. It keeps no state that matters:
// every answer comes from what the API server holds at that moment, so any replica can give it.
package service

import (
	"context"
	"errors"
	"net/netip"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	adminv1client "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Hasher is a password.Hasher.
type Hasher interface {
	Hash(ctx context.Context, password string) (string, error)
	Verify(ctx context.Context, password, hash string) (bool, error)
}

// Options are a Service's world and settings.
type Options struct {
	Core      corev1client.CoreV1Interface
	Admin     adminv1client.AdminV1Interface
	Hasher    Hasher
	Directory string
	// Cluster goes into kubeconfigs.
	Cluster              kubeconfig.Cluster
	TokenTTL, SessionTTL time.Duration
	RequireTOTP          bool
}

// Service is safe for concurrent use.
type Service struct {
	options     Options
	credentials credential.Store
	sessions    session.Store
	addresses   *addressLimiter
	// lookUps holds a place for each sign-in that is reading from the API server.
	lookUps chan struct{}
}

// New returns a Service.
func New(options Options) *Service {
	return &Service{
		options:     options,
		credentials: credential.Store{Core: options.Core},
		sessions:    session.Store{Core: options.Core},
		addresses:   newAddressLimiter(),
		lookUps:     make(chan struct{}, maxLookUps),
	}
}

// Info returns what anyone may know.
func (s *Service) Info() protocol.Info { return protocol.Info{CodeRequired: s.options.RequireTOTP} }

// Caller is who makes one request. The Service adds what it learns of them, for the audit line.
type Caller struct {
	Address netip.Addr
	// Origin is session.OriginLogin for the plugin and session.OriginBrowser for the page.
	Origin session.Origin

	// user is only ever the name of a real User: people type passwords into the wrong field.
	user, session string
	// subject is another session that the request made or ended.
	subject string
}

// Audit logs the outcome of a request.
func (c *Caller) Audit(ctx context.Context, event string, err error) {
	outcome, details := "success", []any{"user", c.user, "session", c.session, "address", c.Address.String(), "via", string(c.Origin)}
	if c.subject != "" {
		details = append(details, "subject", c.subject)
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
	if errors.Is(err, password.ErrBusy) {
		return protocol.Error{Kind: protocol.Unavailable, Message: "the login service is busy; try again in a minute"}
	}
	return protocol.Error{Kind: protocol.Unavailable, Message: "the login service could not finish the request; try again, and tell an administrator if this lasts"}
}

// detach returns a context for writes that must finish even if the caller hangs up.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
