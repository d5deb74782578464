package credential

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

var (
	// ErrUnusable means that the Secret of a credential's name is damaged, on its way out or not Roster's.
	ErrUnusable = errors.New("is not a usable credential of Roster's; delete it and invite the User again")
	// ErrChanged means that another writer came first.
	ErrChanged = errors.New("the credential changed since it was read")
)

// Store reads and writes credentials with its client's permissions.
type Store struct {
	Core corev1client.CoreV1Interface
}

// Get returns the credential of the User with that UID, which is empty if none is stored.
func (st Store) Get(ctx context.Context, namespace string, user types.UID) (*Credential, error) {
	secret, err := st.Core.Secrets(namespace).Get(ctx, SecretName(user), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &Credential{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading a credential: %w", err)
	}
	return FromSecret(secret, user)
}

// Holders returns the names of the Users whose Secrets have a PasskeyLabel or a LinkLabel. A label only
// says where to look: it proves nothing.
func (st Store) Holders(ctx context.Context, namespace, label string) ([]string, error) {
	secrets, err := st.Core.Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: label})
	if err != nil {
		return nil, fmt.Errorf("looking for a credential: %w", err)
	}
	var names []string
	for i := range secrets.Items {
		if name, _ := account.OwnerOf(&secrets.Items[i]); name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

// Put stores a credential, or fails with ErrChanged if what is stored is not what c was read from.
func (st Store) Put(ctx context.Context, user *adminv1.User, c *Credential) (err error) {
	secrets, secret := st.Core.Secrets(user.Namespace), c.Secret(user)
	if c.stored == nil {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err):
		return ErrChanged
	case err != nil:
		return fmt.Errorf("storing a credential: %w", err)
	}
	c.User, c.stored = user.Name, secret
	return nil
}
