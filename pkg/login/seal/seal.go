// Package seal lets the login service hand a browser a value that it can neither read nor change, and
// that any replica can open. So a sign-in that is under way needs no stored object.
package seal

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The stored format.
const (
	// SecretName is the Secret in the directory that has the key.
	SecretName                   = "roster-login-key"
	secretType corev1.SecretType = adminv1.GroupName + "/login-key"

	keyKey              = "key"
	keyLength           = 32
	annotationCheckedAt = adminv1.GroupName + "/storage-checked-at"
)

// checkInterval bounds the writes that strangers can cause.
const checkInterval = 2 * time.Second

// Key is the one that all replicas share. It is safe for concurrent use.
type Key struct {
	secrets corev1client.SecretInterface
	cipher  atomic.Pointer[cipher.AEAD]

	// checking is held while checked and fault are used.
	checking chan struct{}
	checked  time.Time
	fault    error
}

// Load returns the directory's key, and makes one if there is none.
func Load(ctx context.Context, core corev1client.CoreV1Interface, directory string) (*Key, error) {
	k := &Key{secrets: core.Secrets(directory), checking: make(chan struct{}, 1)}
	return k, k.Reload(ctx)
}

// Reload is Load again. Deleting the Secret replaces the key, which breaks only the sign-ins under way.
func (k *Key) Reload(ctx context.Context) error {
	secret, err := k.secrets.Get(ctx, SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		key := make([]byte, keyLength)
		rand.Read(key)
		secret, err = k.secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: SecretName, Labels: adminv1.DerivedLabels()}, Type: secretType, Data: map[string][]byte{keyKey: key},
		}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		secret, err = k.secrets.Get(ctx, SecretName, metav1.GetOptions{})
	}
	if err != nil {
		return fmt.Errorf("loading the Secret %s: %w", SecretName, err)
	}
	return k.use(secret)
}

func (k *Key) use(secret *corev1.Secret) error {
	if secret.Type != secretType || len(secret.Data[keyKey]) != keyLength {
		return fmt.Errorf("the Secret %s/%s is not the login service's key; delete it", secret.Namespace, SecretName)
	}
	block, err := aes.NewCipher(secret.Data[keyKey])
	if err != nil {
		return err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err == nil {
		k.cipher.Store(&aead)
	}
	return err
}

// CheckStorage returns an error if Secrets could not be written a moment ago. It finds out by writing to
// the key's own, so the answer says nothing about anyone's account.
func (k *Key) CheckStorage(ctx context.Context) error {
	select {
	case k.checking <- struct{}{}:
		defer func() { <-k.checking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if time.Since(k.checked) >= checkInterval {
		// Others will be given this answer, so it must not depend on this caller's patience.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		k.fault = k.touch(ctx)
		k.checked = time.Now()
	}
	return k.fault
}

func (k *Key) touch(ctx context.Context) error {
	secret, err := k.secrets.Get(ctx, SecretName, metav1.GetOptions{})
	if err == nil && k.use(secret) == nil {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationCheckedAt, time.Now().UTC().Format(time.RFC3339Nano))
		_, err = k.secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	// A conflict means that another replica has just written.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("checking that Secrets can be written: %w", err)
	}
	return nil
}

type envelope[Value any] struct {
	Value   Value     `json:"v"`
	Expires time.Time `json:"e"`
}

// Close seals a value for one purpose and for a time. The result is safe in a URL or a cookie.
func Close[Value any](k *Key, purpose string, value Value, lifetime time.Duration) (string, error) {
	plain, err := json.Marshal(envelope[Value]{value, time.Now().Add(lifetime)})
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString((*k.cipher.Load()).Seal(nil, nil, plain, []byte(purpose))), nil
}

// Open returns a value that was sealed for the purpose, and whose time has not run out.
func Open[Value any](k *Key, purpose, text string) (value Value, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return value, false
	}
	var opened envelope[Value]
	plain, err := (*k.cipher.Load()).Open(nil, nil, sealed, []byte(purpose))
	if err != nil || json.Unmarshal(plain, &opened) != nil || !time.Now().Before(opened.Expires) {
		return value, false
	}
	return opened.Value, true
}
