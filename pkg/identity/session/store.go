package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// ErrNotFound means that there is no session of that id.
var ErrNotFound = errors.New("no such session")

const idLength = 12

// Store reads and writes sessions with its client's permissions.
type Store struct {
	Core corev1client.CoreV1Interface
}

// Create starts a session for a User's ServiceAccount.
func (st Store) Create(ctx context.Context, sa *corev1.ServiceAccount, details Details) (*Session, error) {
	s := &Session{Details: details, ID: strings.ToLower(rand.Text()[:idLength]), Namespace: sa.Namespace, User: sa.Name, AccountUID: sa.UID}
	secret, err := st.Core.Secrets(s.Namespace).Create(ctx, s.secret(), metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("creating a session: %w", err)
	}
	return FromSecret(secret), nil
}

// Get returns a session, live or not, or ErrNotFound. Any text is safe as the id.
func (st Store) Get(ctx context.Context, namespace, id string) (*Session, error) {
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return nil, ErrNotFound
	}
	secret, err := st.Core.Secrets(namespace).Get(ctx, namePrefix+id, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("reading session %s: %w", id, err)
	}
	if s := FromSecret(secret); s != nil {
		return s, nil
	}
	return nil, ErrNotFound
}

// List returns a ServiceAccount's sessions, live or not, oldest first.
func (st Store) List(ctx context.Context, sa *corev1.ServiceAccount) ([]*Session, error) {
	secrets, err := st.Core.Secrets(sa.Namespace).List(ctx, metav1.ListOptions{LabelSelector: LabelAccountUID + "=" + string(sa.UID)})
	if err != nil {
		return nil, fmt.Errorf("listing sessions: %w", err)
	}
	var sessions []*Session
	for i := range secrets.Items {
		if s := FromSecret(&secrets.Items[i]); s != nil {
			sessions = append(sessions, s)
		}
	}
	slices.SortStableFunc(sessions, func(a, b *Session) int { return a.Created.Compare(b.Created) })
	return sessions, nil
}

// Update stores changed Details. It keeps whatever else the Secret has, and fails with a conflict if the
// session changed since it was read.
func (st Store) Update(ctx context.Context, s *Session) error {
	secrets := st.Core.Secrets(s.Namespace)
	secret, err := secrets.Get(ctx, s.SecretName(), metav1.GetOptions{})
	if err == nil {
		data := map[string][]byte{}
		maps.Copy(data, secret.Data)
		maps.Copy(data, s.data())
		secret.Data, secret.UID, secret.ResourceVersion = data, s.secretUID, s.resourceVersion
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating session %s: %w", s.ID, err)
	}
	s.resourceVersion = secret.ResourceVersion
	return nil
}

// Delete ends a session. One that is already gone is no error.
func (st Store) Delete(ctx context.Context, s *Session) error {
	err := st.Core.Secrets(s.Namespace).Delete(ctx, s.SecretName(), *metav1.NewPreconditionDeleteOptions(string(s.secretUID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("ending session %s: %w", s.ID, err)
	}
	return nil
}

// Discard ends a session whose token could not be delivered, even if that was because ctx ended.
func (st Store) Discard(ctx context.Context, s *Session) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return st.Delete(ctx, s)
}

// DeleteAll ends every session of a ServiceAccount. One that fails does not save the rest.
func (st Store) DeleteAll(ctx context.Context, sa *corev1.ServiceAccount) error {
	sessions, err := st.List(ctx, sa)
	for _, s := range sessions {
		err = errors.Join(err, st.Delete(ctx, s))
	}
	return err
}
