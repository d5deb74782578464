package member

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/version"
)

const (
	// tokenLifetime is what the hub asks for, and so the longest outage that a credential survives.
	tokenLifetime = 30 * 24 * time.Hour
	longestToken  = 16 << 10
	longestText   = 300
)

// ErrNoCopy means that a member has no working account for a User: not yet, no longer, or not by its own choice.
var ErrNoCopy = errors.New("the member cluster has no active account for this User")

// Client acts in a member as its hub. Nothing that it reads there is to be trusted on the hub.
type Client struct {
	*Credential
	Kube   kubernetes.Interface
	Roster versioned.Interface
}

// Connect makes no request. wrap, if it is not nil, sees every request that the client makes.
func Connect(credential *Credential, wrap transport.WrapperFunc) (*Client, error) {
	config := &rest.Config{
		Host: credential.Cluster.Server, BearerToken: credential.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: credential.Cluster.CA, ServerName: credential.Cluster.TLSServerName},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		QPS:             -1, UserAgent: "roster-hub/" + version.Version, WarningHandler: rest.NoWarnings{},
	}
	if !strings.HasPrefix(config.Host, "https://") {
		return nil, fmt.Errorf("the address of %s does not start with https://", credential.Name)
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bounded{next} })
	config.Wrap(wrap)
	kube, roster, err := apiclient.NewWithKube(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", credential.Name, err)
	}
	return &Client{Credential: credential, Kube: kube, Roster: roster}, nil
}

// Explain makes an error from the member fit for a log, a status or a terminal.
func (c *Credential) Explain(err error) string { return c.Quote(err.Error()) }

// Quote makes a member's text short and harmless. A proxy's error page may repeat the request, token and all.
func (c *Credential) Quote(text string) string {
	if c.Token != "" {
		text = strings.ReplaceAll(text, c.Token, "[token]")
	}
	if len(text) > longestText {
		text = text[:longestText] + "..."
	}
	return safetext.Line(strings.ToValidUTF8(text, ""))
}

// Renew gets a new token from the member. The caller saves the credential.
func (c *Credential) Renew(ctx context.Context, member corev1client.CoreV1Interface, now time.Time) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds()))}}
	request, err := member.ServiceAccounts(adminv1.SystemNamespace).CreateToken(ctx, c.Account, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("requesting the hub's token: %w", err)
	}
	token, expires := request.Status.Token, request.Status.ExpirationTimestamp.Time
	if strings.Count(token, ".") != 2 || len(token) > longestToken || expires.Before(now.Add(session.MinTokenLifetime/2)) {
		return errors.New("the member returned no usable token; do the two clusters' clocks agree?")
	}
	if latest := now.Add(tokenLifetime); expires.After(latest) {
		expires = latest
	}
	c.Token, c.Issued, c.Expires = token, now, expires
	return nil
}

// RenewAt is when a quarter of the token's life has passed. With tokens capped at a day, the hub can then be
// down for 18 hours.
func (c *Credential) RenewAt() time.Time { return c.Issued.Add(c.Expires.Sub(c.Issued) / 4) }

// Mint returns a token for the member, bound to a copy of a session. The caller has just read the User and the
// session on the hub, and found both alive.
func (c *Client) Mint(ctx context.Context, user *adminv1.User, s *session.Session, ttl time.Duration, now time.Time) (session.Token, error) {
	copied, err := c.Roster.AdminV1().Users(c.Directory).Get(ctx, user.Name, metav1.GetOptions{})
	if err != nil {
		return session.Token{}, orNoCopy(err)
	}
	if of := copied.Spec.CopyOf; of == nil || *of != (adminv1.Original{Hub: c.Hub, UID: user.UID, AccountUID: s.AccountUID}) {
		return session.Token{}, ErrNoCopy
	}
	sa, err := c.Kube.CoreV1().ServiceAccounts(c.Directory).Get(ctx, user.Name, metav1.GetOptions{})
	if err != nil {
		return session.Token{}, orNoCopy(err)
	}
	if account.StateOf(copied, sa, now) != account.Active {
		return session.Token{}, ErrNoCopy
	}
	store := session.Store{Core: c.Kube.CoreV1()}
	there, err := store.Copy(ctx, s, c.Hub, sa)
	if apierrors.IsAlreadyExists(err) { // Two commands at once.
		there, err = store.Copy(ctx, s, c.Hub, sa)
	}
	if err != nil {
		return session.Token{}, orNoCopy(err)
	}
	token, err := store.Mint(ctx, user, there, ttl, now)
	return token, orNoCopy(err)
}

func orNoCopy(err error) error {
	if apierrors.IsNotFound(err) || errors.Is(err, session.ErrAccountReplaced) {
		return ErrNoCopy
	}
	return err
}
