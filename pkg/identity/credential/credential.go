// Package credential stores what a person signs in with. Each User has at most one Secret, named after
// the User's UID, which holds either an invite or what the invite was spent on. Spending an invite,
// using a code and counting a failure are then each one conditional write: replicas that race get one
// winner, and a crash leaves nothing half done.
package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// The stored format.
const (
	// KindInvite is the Secret's adminv1.LabelKind while it holds an invite.
	KindInvite = "invite"
	// KindCredential is the Secret's adminv1.LabelKind otherwise.
	KindCredential = "credential"
	// SecretType is the Secret's type.
	SecretType corev1.SecretType = adminv1.GroupName + "/credential"

	keyInviteHash    = "inviteHash"
	keyInviteExpires = "inviteExpiresAt"
	keyPasswordHash  = "passwordHash"
	keySeed          = "totpSeed"
	keyLastStep      = "totpLastStep"
	keyFailures      = "failures"
	keyLastFailure   = "lastFailureAt"
)

var (
	// ErrUnusable means that the Secret of a credential's name is damaged, on its way out or not Roster's.
	ErrUnusable = errors.New("is not a usable credential of Roster's; delete it and invite the User again")
	// ErrChanged means that another writer came first.
	ErrChanged = errors.New("the credential changed since it was read")
)

// State is what is stored. The zero value lets nobody in.
type State struct {
	InviteHash    []byte
	InviteExpires time.Time
	// PasswordHash is empty for a User with a declared password.
	PasswordHash string
	// Seed is the authenticator's TOTP key, and LastStep the time step of the last code that was used.
	Seed     string
	LastStep uint64
	// Failures counts wrong guesses since the last success.
	Failures    uint64
	LastFailure time.Time
}

// Invited reports whether an invite, expired or not, is yet to be accepted.
func (s State) Invited() bool { return len(s.InviteHash) > 0 }

// Enrolled reports whether the person has chosen a password or set up an authenticator.
func (s State) Enrolled() bool { return s.PasswordHash != "" || s.Seed != "" }

// Credential is a State and the version of it that was read.
type Credential struct {
	State
	// User is the name of the User it was made for.
	User string

	uid             types.UID
	resourceVersion string
}

// SecretName returns the name of the Secret of the User with that UID.
func SecretName(user types.UID) string { return "roster-credential-" + string(user) }

// FromSecret reads the credential of the User with that UID.
func FromSecret(secret *corev1.Secret, user types.UID) (*Credential, error) {
	var damaged bool
	number := func(key string) uint64 {
		n, err := strconv.ParseUint(cmp.Or(string(secret.Data[key]), "0"), 10, 63)
		damaged = damaged || err != nil
		return n
	}
	moment := func(key string) (t time.Time) {
		if text := secret.Data[key]; len(text) > 0 && t.UnmarshalText(text) != nil {
			damaged = true
		}
		return t
	}
	name, owner := account.OwnerOf(secret)
	c := &Credential{User: name, uid: secret.UID, resourceVersion: secret.ResourceVersion, State: State{
		InviteHash:    secret.Data[keyInviteHash],
		InviteExpires: moment(keyInviteExpires),
		PasswordHash:  string(secret.Data[keyPasswordHash]),
		Seed:          string(secret.Data[keySeed]),
		LastStep:      number(keyLastStep),
		Failures:      number(keyFailures),
		LastFailure:   moment(keyLastFailure),
	}}
	if damaged || owner == "" || owner != user || secret.Type != SecretType || secret.DeletionTimestamp != nil {
		return nil, fmt.Errorf("the Secret %s/%s %w", secret.Namespace, secret.Name, ErrUnusable)
	}
	return c, nil
}

// Secret returns the credential as it is stored.
func (c *Credential) Secret(user *adminv1.User) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: account.OwnedMeta(user, SecretName(user.UID)), Type: SecretType, Data: map[string][]byte{}}
	secret.UID, secret.ResourceVersion = c.uid, c.resourceVersion
	secret.Labels[adminv1.LabelKind] = KindCredential
	if c.Invited() {
		secret.Labels[adminv1.LabelKind] = KindInvite
		secret.Data[keyInviteHash] = c.InviteHash
		secret.Data[keyInviteExpires] = []byte(c.InviteExpires.UTC().Format(time.RFC3339))
	}
	if c.PasswordHash != "" {
		secret.Data[keyPasswordHash] = []byte(c.PasswordHash)
	}
	if c.Seed != "" {
		secret.Data[keySeed] = []byte(c.Seed)
		secret.Data[keyLastStep] = strconv.AppendUint(nil, c.LastStep, 10)
	}
	if c.Failures > 0 {
		secret.Data[keyFailures] = strconv.AppendUint(nil, c.Failures, 10)
		secret.Data[keyLastFailure] = []byte(c.LastFailure.UTC().Format(time.RFC3339))
	}
	return secret
}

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

// Put stores a credential, or fails with ErrChanged if what is stored is not what c was read from.
func (st Store) Put(ctx context.Context, user *adminv1.User, c *Credential) (err error) {
	secrets, secret := st.Core.Secrets(user.Namespace), c.Secret(user)
	if c.User == "" {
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
	c.User, c.uid, c.resourceVersion = user.Name, secret.UID, secret.ResourceVersion
	return nil
}
