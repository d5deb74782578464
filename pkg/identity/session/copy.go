package session

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Copy returns this cluster's copy of a session on a hub, which it makes if there is none. The copy has the
// original's ID and end, and nothing with which to sign in.
func (st Store) Copy(ctx context.Context, original *Session, hub types.UID, sa *corev1.ServiceAccount) (*Session, error) {
	s, err := st.Get(ctx, sa.Namespace, original.ID)
	switch {
	case errors.Is(err, ErrNotFound):
		s = &Session{ID: original.ID, Namespace: sa.Namespace, User: sa.Name, AccountUID: sa.UID}
		s.Details = Details{Origin: OriginHub, Device: original.Device, Issuer: original.Issuer, Expires: original.Expires}
		secret := s.secret()
		secret.Labels[LabelHub] = string(hub)
		if secret, err = st.Core.Secrets(s.Namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
			return nil, fmt.Errorf("copying session %s: %w", s.ID, err)
		}
		s.secretUID, s.resourceVersion = secret.UID, secret.ResourceVersion
		return s, nil
	case err != nil:
		return nil, err
	case s.Origin != OriginHub || s.User != sa.Name:
		return nil, fmt.Errorf("another session has the ID %s", original.ID)
	case s.AccountUID != sa.UID: // The garbage collector is about to delete it.
		return nil, ErrAccountReplaced
	case !s.Expires.Equal(original.Expires):
		s.Expires = original.Expires
		return s, st.Update(ctx, s)
	}
	return s, nil
}
