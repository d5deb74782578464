// Package client is the person's side of the login service: the calls, and the cache that keeps a
// session between runs of kubectl.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/safetext"
)

const (
	timeout        = 45 * time.Second
	maxAnswerBytes = 1 << 20
)

// Client calls one login service. It always verifies the certificate, and never follows a redirect.
type Client struct {
	url  string
	http *http.Client
}

// New returns a Client that trusts the CA in a PEM file, or the system's if caFile is empty.
func New(serviceURL, caFile string) (*Client, error) {
	serviceURL, err := invite.ServiceURL(serviceURL)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		if config.RootCAs, err = cert.NewPool(caFile); err != nil {
			return nil, fmt.Errorf("--certificate-authority: %w", err)
		}
	}
	return &Client{url: serviceURL, http: &http.Client{
		// A connection kept while someone types may be dead by the next call, and a POST is not retried.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeout,
	}}, nil
}

// Is reports whether the service refused with an error of that kind.
func Is(err error, kind protocol.Kind) bool {
	refusal, ok := errors.AsType[*protocol.Error](err)
	return ok && refusal.Kind == kind
}

// Info asks what the service requires.
func (c *Client) Info(ctx context.Context) (protocol.Info, error) {
	return post[protocol.Info](ctx, c, protocol.PathInfo, "", protocol.Empty{})
}

// Invitation describes an invite without spending it.
func (c *Client) Invitation(ctx context.Context, token string) (protocol.Invitation, error) {
	return post[protocol.Invitation](ctx, c, protocol.PathInvitation, "", protocol.InviteToken{Token: token})
}

// Accept spends an invite.
func (c *Client) Accept(ctx context.Context, request protocol.Acceptance) (protocol.Session, error) {
	return c.session(ctx, protocol.PathAccept, "", request)
}

// SignIn starts a session.
func (c *Client) SignIn(ctx context.Context, request protocol.SignIn) (protocol.Session, error) {
	return c.session(ctx, protocol.PathSignIn, "", request)
}

// Redeem spends the code that a browser gave.
func (c *Client) Redeem(ctx context.Context, request protocol.Redemption) (protocol.Session, error) {
	return c.session(ctx, protocol.PathRedeem, "", request)
}

// SignInJob starts a session for a job.
func (c *Client) SignInJob(ctx context.Context, request protocol.JobSignIn) (protocol.Session, error) {
	return c.session(ctx, protocol.PathJob, "", request)
}

// Describe returns a session as it is now.
func (c *Client) Describe(ctx context.Context, ticket string) (protocol.Session, error) {
	return c.session(ctx, protocol.PathDescribe, ticket, protocol.Empty{})
}

// Token renews a session's token.
func (c *Client) Token(ctx context.Context, ticket string) (protocol.Token, error) {
	return c.checked(post[protocol.Token](ctx, c, protocol.PathToken, ticket, protocol.Empty{}))
}

// MemberToken is Token for a member cluster.
func (c *Client) MemberToken(ctx context.Context, ticket, name string) (protocol.Token, error) {
	return c.checked(post[protocol.Token](ctx, c, protocol.PathMemberToken, ticket, protocol.MemberName{Name: name}))
}

func (c *Client) checked(token protocol.Token, err error) (protocol.Token, error) {
	if err == nil && token.Token == "" {
		err = fmt.Errorf("%s sent no token", c.url)
	}
	return token, err
}

// ChangePassword ends every session and returns a new one.
func (c *Client) ChangePassword(ctx context.Context, ticket string, request protocol.PasswordChange) (protocol.Session, error) {
	return c.session(ctx, protocol.PathPassword, ticket, request)
}

// SignOut ends a session. One that has already ended is no error.
func (c *Client) SignOut(ctx context.Context, ticket string) error {
	if _, err := post[protocol.Empty](ctx, c, protocol.PathSignOut, ticket, protocol.Empty{}); !Is(err, protocol.Ended) {
		return err
	}
	return nil
}

// session checks what goes into the kubeconfig, from where kubectl and shell prompts print it as it is.
func (c *Client) session(ctx context.Context, path, ticket string, in any) (protocol.Session, error) {
	s, err := post[protocol.Session](ctx, c, path, ticket, in)
	if err != nil {
		return protocol.Session{}, err
	}
	s.Members = slices.DeleteFunc(s.Members, func(m protocol.Member) bool {
		return !usable(m.Cluster) || len(validation.IsDNS1123Label(m.Name))+len(validation.IsDNS1123Label(m.DefaultNamespace)) > 0
	})
	if !usable(s.Cluster) {
		return protocol.Session{}, fmt.Errorf("%s did not name an API server by an HTTPS address", c.url)
	}
	if s.Ticket == "" || len(validation.IsDNS1123Subdomain(s.User)) > 0 || len(validation.IsDNS1123Label(s.DefaultNamespace)) > 0 {
		return protocol.Session{}, fmt.Errorf("%s sent a session with no usable ticket, username or namespace", c.url)
	}
	return s, nil
}

func usable(cluster kubeconfig.Cluster) bool {
	address := cluster.Server + cluster.Name() + cluster.TLSServerName
	return strings.HasPrefix(cluster.Server, "https://") && address == safetext.Line(address)
}

func post[Out any](ctx context.Context, c *Client, path, ticket string, in any) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Content-Type", "application/json")
	if ticket != "" {
		request.Header.Set("Authorization", "Bearer "+ticket)
	}
	response, err := c.http.Do(request)
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return out, fmt.Errorf("%w; if the service has a private CA, log in with --certificate-authority FILE", err)
	}
	if err != nil {
		return out, fmt.Errorf("reaching the login service: %w", err)
	}
	defer response.Body.Close()

	answer := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	var refusal protocol.Error
	switch status := response.StatusCode; {
	case status == http.StatusOK && answer.Decode(&out) == nil:
		return out, nil
	case status/100 == 3:
		return out, fmt.Errorf("%s answered with a redirect, which is never followed; use the login service's own URL", c.url)
	case status != http.StatusOK && answer.Decode(&refusal) == nil && refusal.Kind != "" && refusal.Message != "":
		return out, &refusal
	default:
		return out, fmt.Errorf("%s did not answer as a Roster login service does (HTTP %d)", c.url, status)
	}
}
