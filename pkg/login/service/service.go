// Package service decides who may sign in and what a session may do. It keeps no state that matters:
// every answer comes from what the API server holds at that moment, so any replica can give it.
package service

import (
	"context"
	"errors"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	adminv1client "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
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

// Options are a Service's clients and settings.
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
	// These semaphores limit the sign-ins that read from the API server, and the jobs that exchange a token.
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
	return protocol.Info{CodeRequired: s.options.RequireTOTP, NoPasswords: s.options.NoPasswords}
}

var errBusy = errors.New("too many sign-ins are under way")

// enter takes a slot of a semaphore, and waits if none is free.
func enter(ctx context.Context, slots chan struct{}) (leave func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, errBusy
	}
}

// holders returns the names of the Users whose credentials have a label. It counts against the limit on look-ups.
func (s *Service) holders(ctx context.Context, label string) ([]string, error) {
	leave, err := enter(ctx, s.lookUps)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.credentials.Holders(ctx, s.options.Directory, label)
}

// detach returns a context for writes that must finish even if the caller hangs up.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
