package session

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// MinTokenLifetime is the shortest token that the API server will mint.
const MinTokenLifetime = 10 * time.Minute

// ErrAccountReplaced means that the session belongs to an earlier ServiceAccount of the User's name.
var ErrAccountReplaced = errors.New("the session's ServiceAccount has been replaced")

// Token is a bearer token and the expiry that the server gave it.
type Token struct {
	Value   string
	Expires time.Time
}

// Mint returns a token bound to the session. It lasts for ttl, but outlives neither the session nor
// the User by more than MinTokenLifetime; the server may shorten it further.
func (st Store) Mint(ctx context.Context, user *adminv1.User, s *Session, ttl time.Duration, now time.Time) (Token, error) {
	end := access.Earlier(s.Expires, access.End(user.Spec.ExpiresAt))
	lifetime := max(min(ttl, end.Sub(now)), MinTokenLifetime)
	request, err := st.Core.ServiceAccounts(s.Namespace).CreateToken(ctx, s.User, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: ptr.To(int64(lifetime.Round(time.Second).Seconds())),
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: s.SecretName(), UID: s.secretUID},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return Token{}, fmt.Errorf("requesting a token: %w", err)
	}
	// The server mints for whichever ServiceAccount has the name now, and only the token says which.
	uid, err := accountUID(request.Status.Token)
	if err != nil {
		return Token{}, err
	}
	if uid != s.AccountUID {
		return Token{}, ErrAccountReplaced
	}
	return Token{Value: request.Status.Token, Expires: request.Status.ExpirationTimestamp.Time}, nil
}

// Issue makes a session with a single token that lasts for ttl, or until the User expires. The session
// ends when the token does. On an error no session is left.
func (st Store) Issue(ctx context.Context, user *adminv1.User, sa *corev1.ServiceAccount, details Details, ttl time.Duration, now time.Time) (*Session, Token, error) {
	details.Expires = access.Earlier(now.Add(ttl), access.End(user.Spec.ExpiresAt))
	s, err := st.Create(ctx, sa, details)
	if err != nil {
		return nil, Token{}, err
	}
	token, err := st.Mint(ctx, user, s, ttl, now)
	// A minute's slack keeps clock skew from costing a write.
	if err == nil && token.Expires.Before(s.Expires.Add(-time.Minute)) {
		s.Expires = token.Expires
		err = st.Update(ctx, s)
	}
	if err != nil {
		return nil, Token{}, errors.Join(err, st.Discard(ctx, s))
	}
	return s, token, nil
}

// accountUID reads a claim of a token that came straight from the server, so it checks no signature.
func accountUID(token string) (types.UID, error) {
	var claims struct {
		Kubernetes struct {
			ServiceAccount struct {
				UID types.UID `json:"uid"`
			} `json:"serviceaccount"`
		} `json:"kubernetes.io"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, err := base64.RawURLEncoding.DecodeString(parts[1])
		if err == nil && json.Unmarshal(payload, &claims) == nil {
			return claims.Kubernetes.ServiceAccount.UID, nil
		}
	}
	// The parser's own error could quote the token.
	return "", errors.New("the API server returned a token that is not a JWT")
}
