package credential

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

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

	keyInviteHash     = "inviteHash"
	keyInviteExpires  = "inviteExpiresAt"
	keyInviteOptional = "inviteOptional"
	keyPasswordHash   = "passwordHash"
	keySeed           = "totpSeed"
	keyLastStep       = "totpLastStep"
	keyFailures       = "failures"
	keyLastFailure    = "lastFailureAt"
	keyLastChallenge  = "lastChallengeAt"

	// noSeed is under keySeed if there are only passkeys, links or ties. A program that knows none of those
	// would otherwise take the person for a newcomer, and an invite would erase them. No code matches it.
	noSeed = "none"

	// Each passkey, link and tie is a JSON object under a key of its own.
	prefixPasskey = "passkey."
	prefixLink    = "link."
	prefixTie     = "tie."

	// labelLookUp starts the labels by which a passkey or a link leads to its Secret.
	labelLookUp = adminv1.GroupName + "/sign-in-"
)

// SecretName returns the name of the Secret of the User with that UID.
func SecretName(user types.UID) string { return "roster-credential-" + string(user) }

// digest makes any texts fit a key or a label.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// PasskeyID returns the key in State.Passkeys of a WebAuthn credential's ID.
func PasskeyID(id []byte) string { return digest(string(id)) }

// TieID returns the key in State.Ties of an email at a provider.
func TieID(provider, email string) string { return digest(provider, strings.ToLower(email)) }

// PasskeyLabel is on the Secret that has a passkey with this user handle.
func PasskeyLabel(userHandle []byte) string {
	return labelLookUp + digest("passkey", string(userHandle))
}

// LinkLabel is on the Secret that has a link to this account.
func LinkLabel(a Account) string { return labelLookUp + digest("link", a.Issuer, a.Subject) }

// Ways says what a credential holds, and nothing secret.
type Ways struct {
	Invited, Password, Code bool
	Passkeys                int
	// Providers are those that the person has linked, sorted.
	Providers []string
}

func hasSeed(secret *corev1.Secret) bool {
	seed, present := secret.Data[keySeed]
	return present && string(seed) != noSeed
}

// WaysOf also reads a credential whose data is Redacted.
func WaysOf(secret *corev1.Secret) Ways {
	var ways Ways
	_, ways.Invited = secret.Data[keyInviteHash]
	_, ways.Password = secret.Data[keyPasswordHash]
	ways.Code = hasSeed(secret)
	for key := range secret.Data {
		if provider, ok := strings.CutPrefix(key, prefixLink); ok {
			ways.Providers = append(ways.Providers, provider)
		} else if strings.HasPrefix(key, prefixPasskey) {
			ways.Passkeys++
		}
	}
	slices.Sort(ways.Providers)
	return ways
}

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
	c := &Credential{User: name, stored: secret, State: State{
		InviteHash:     secret.Data[keyInviteHash],
		InviteExpires:  moment(keyInviteExpires),
		InviteOptional: string(secret.Data[keyInviteOptional]) == "true",
		PasswordHash:   string(secret.Data[keyPasswordHash]),
		Seed:           string(secret.Data[keySeed]),
		LastStep:       number(keyLastStep),
		Failures:       number(keyFailures),
		LastFailure:    moment(keyLastFailure),
		Passkeys:       readEntries[Passkey](secret.Data, prefixPasskey, &damaged),
		LastChallenge:  moment(keyLastChallenge),
		Links:          readEntries[Account](secret.Data, prefixLink, &damaged),
		Ties:           readEntries[Account](secret.Data, prefixTie, &damaged),
	}}
	if !hasSeed(secret) {
		c.Seed = ""
	}
	if damaged || owner == "" || owner != user || secret.Type != SecretType || secret.DeletionTimestamp != nil {
		return nil, fmt.Errorf("the Secret %s/%s %w", secret.Namespace, secret.Name, ErrUnusable)
	}
	return c, nil
}

// Restored returns the Secret that gives a User the data of another's, as from a backup.
func Restored(user *adminv1.User, data map[string][]byte) (*corev1.Secret, error) {
	c, err := FromSecret(&corev1.Secret{ObjectMeta: account.OwnedMeta(user, SecretName(user.UID)), Type: SecretType, Data: data}, user.UID)
	if err != nil {
		return nil, err
	}
	return c.Secret(user), nil
}

// Secret returns the credential as it is stored.
func (c *Credential) Secret(user *adminv1.User) *corev1.Secret {
	secret := c.stored.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: account.OwnedMeta(user, SecretName(user.UID)), Type: SecretType}
	}
	secret.Labels = c.labels(secret.Labels)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	set := func(key string, present bool, value string) {
		if delete(secret.Data, key); present {
			secret.Data[key] = []byte(value)
		}
	}
	set(keyInviteHash, c.Invited(), string(c.InviteHash))
	set(keyInviteExpires, c.Invited(), c.InviteExpires.UTC().Format(time.RFC3339))
	set(keyInviteOptional, c.Invited() && c.InviteOptional, "true")
	set(keyPasswordHash, c.PasswordHash != "", c.PasswordHash)
	set(keySeed, c.Seed != "" || c.PasswordHash == "" && len(c.Passkeys)+len(c.Links)+len(c.Ties) > 0, cmp.Or(c.Seed, noSeed))
	set(keyLastStep, c.Seed != "", strconv.FormatUint(c.LastStep, 10))
	set(keyFailures, c.Failures > 0, strconv.FormatUint(c.Failures, 10))
	set(keyLastFailure, c.Failures > 0, c.LastFailure.UTC().Format(time.RFC3339))
	set(keyLastChallenge, !c.LastChallenge.IsZero(), c.LastChallenge.UTC().Format(time.RFC3339Nano))
	writeEntries(secret.Data, prefixPasskey, c.Passkeys)
	writeEntries(secret.Data, prefixLink, c.Links)
	writeEntries(secret.Data, prefixTie, c.Ties)
	return secret
}

func (c *Credential) labels(stored map[string]string) map[string]string {
	labels := adminv1.DerivedLabels()
	for key, value := range stored {
		if !strings.HasPrefix(key, labelLookUp) {
			labels[key] = value
		}
	}
	labels[adminv1.LabelKind] = KindCredential
	if c.Invited() {
		labels[adminv1.LabelKind] = KindInvite
	}
	for _, passkey := range c.Passkeys {
		labels[PasskeyLabel(passkey.UserHandle)] = ""
	}
	for _, link := range c.Links {
		labels[LinkLabel(link)] = ""
	}
	return labels
}

func readEntries[Entry Passkey | Account](data map[string][]byte, prefix string, damaged *bool) (entries map[string]Entry) {
	for key, value := range data {
		if id, ok := strings.CutPrefix(key, prefix); ok {
			var entry Entry
			*damaged = json.Unmarshal(value, &entry) != nil || *damaged
			entries = With(entries, id, entry)
		}
	}
	return entries
}

// writeEntries lays each entry over the stored one, whose other fields stay.
func writeEntries[Entry Passkey | Account](data map[string][]byte, prefix string, entries map[string]Entry) {
	maps.DeleteFunc(data, func(key string, _ []byte) bool {
		id, ours := strings.CutPrefix(key, prefix)
		_, kept := entries[id]
		return ours && !kept
	})
	for id, entry := range entries {
		// These types always encode, and what is stored is either absent or has been decoded once already.
		var fields map[string]json.RawMessage
		known, _ := json.Marshal(entry)
		_ = json.Unmarshal(data[prefix+id], &fields)
		_ = json.Unmarshal(known, &fields)
		data[prefix+id], _ = json.Marshal(fields)
	}
}

// With sets an entry in one of a State's maps, which may be nil.
func With[Entry Passkey | Account](entries map[string]Entry, id string, entry Entry) map[string]Entry {
	if entries == nil {
		entries = map[string]Entry{}
	}
	entries[id] = entry
	return entries
}
