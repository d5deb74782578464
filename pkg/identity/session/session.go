// Package session keeps credentials revocable one by one. A session is a small Secret beside the User,
// tied to the UID of its ServiceAccount, and every token is bound to one: deleting the Secret ends its
// tokens and no others. The Secret holds no token.
package session

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The stored format.
const (
	// Kind is the value of adminv1.LabelKind on a session's Secret.
	Kind = "session"
	// SecretType is the type of a session's Secret.
	SecretType corev1.SecretType = adminv1.GroupName + "/session"
	// LabelAccountUID holds the UID of the session's ServiceAccount.
	LabelAccountUID = adminv1.GroupName + "/account-uid"
	// LabelHub is on a member cluster's copy of a session, and names the hub.
	LabelHub = adminv1.GroupName + "/hub"

	namePrefix = "roster-session-"

	keyUser        = "user"
	keyOrigin      = "origin"
	keyDevice      = "device"
	keyIssuer      = "issuer"
	keyExpires     = "expiresAt"
	keyRefreshHash = "refreshHash"
	keyWay         = "way"
)

// FinalizerLeeway is how long the API server honours tokens after a delete that a finalizer holds up.
const FinalizerLeeway = time.Minute

// LifetimeKeys are the keys of a session's Secret that decide when it goes.
func LifetimeKeys() []string { return []string{keyUser, keyOrigin, keyExpires} }

// Origin says how a session came to be.
type Origin string

// The origins.
const (
	OriginKubeconfig Origin = "kubeconfig"
	OriginLogin      Origin = "login"
	OriginBrowser    Origin = "browser"
	OriginBot        Origin = "bot"
	OriginWorkload   Origin = "workload"
	// OriginHub is a member cluster's copy of a session on its hub.
	OriginHub Origin = "hub"
)

// Details are what the maker of a session chooses.
type Details struct {
	Origin Origin
	// Device is a label for where the credential lives. It is people's text.
	Device string
	// Issuer is who made the session.
	Issuer string
	// Expires is when the controller deletes the session.
	Expires time.Time
	// RefreshHash is the hash of the secret that renews a login's tokens.
	RefreshHash []byte
	// Way is the passkey or identity that a session of the login service began with, or "" for a password.
	Way string
}

// Session is one credential of a User.
type Session struct {
	Details
	ID         string
	Namespace  string
	User       string
	AccountUID types.UID
	Created    time.Time
	// HeldUntil is when its tokens stop working, if it was deleted and a finalizer holds it. Otherwise it is zero.
	HeldUntil time.Time

	secretUID       types.UID
	resourceVersion string
}

// SecretName returns the name of the session's Secret.
func (s *Session) SecretName() string { return namePrefix + s.ID }

// UID returns the UID of the session's Secret.
func (s *Session) UID() types.UID { return s.secretUID }

// Live reports whether the session is this very ServiceAccount's and has not expired.
func (s *Session) Live(sa *corev1.ServiceAccount, now time.Time) bool {
	return s.AccountUID == sa.UID && sa.DeletionTimestamp == nil && now.Before(s.Expires)
}

// FromSecret reads a session, or returns nil if the Secret is not one. A session that is being deleted,
// or whose expiry is unreadable, counts as expired.
func FromSecret(secret *corev1.Secret) *Session {
	id, named := strings.CutPrefix(secret.Name, namePrefix)
	if !named || secret.Type != SecretType {
		return nil
	}
	expires, err := time.Parse(time.RFC3339, string(secret.Data[keyExpires]))
	if err != nil || secret.DeletionTimestamp != nil {
		expires = time.Time{}
	}
	var heldUntil time.Time
	if secret.DeletionTimestamp != nil {
		heldUntil = secret.DeletionTimestamp.Add(FinalizerLeeway)
	}
	return &Session{
		Details: Details{
			Origin:      Origin(secret.Data[keyOrigin]),
			Device:      string(secret.Data[keyDevice]),
			Issuer:      string(secret.Data[keyIssuer]),
			Expires:     expires,
			RefreshHash: secret.Data[keyRefreshHash],
			Way:         string(secret.Data[keyWay]),
		},
		ID:              id,
		Namespace:       secret.Namespace,
		User:            string(secret.Data[keyUser]),
		AccountUID:      types.UID(secret.Labels[LabelAccountUID]),
		Created:         secret.CreationTimestamp.Time,
		HeldUntil:       heldUntil,
		secretUID:       secret.UID,
		resourceVersion: secret.ResourceVersion,
	}
}

func (s *Session) data() map[string][]byte {
	data := map[string][]byte{
		keyUser:    []byte(s.User),
		keyOrigin:  []byte(s.Origin),
		keyDevice:  []byte(s.Device),
		keyIssuer:  []byte(s.Issuer),
		keyExpires: []byte(s.Expires.UTC().Format(time.RFC3339)),
	}
	if s.RefreshHash != nil {
		data[keyRefreshHash] = s.RefreshHash
	}
	if s.Way != "" {
		data[keyWay] = []byte(s.Way)
	}
	return data
}

func (s *Session) secret() *corev1.Secret {
	labels := adminv1.DerivedLabels()
	labels[adminv1.LabelKind], labels[LabelAccountUID] = Kind, string(s.AccountUID)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: s.SecretName(), Labels: labels,
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "v1", Kind: "ServiceAccount", Name: s.User, UID: s.AccountUID, Controller: ptr.To(true),
			}},
		},
		Type: SecretType,
		Data: s.data(),
	}
}
