// Package password holds the rules for passwords, after NIST SP 800-63B, and hashes them.
package password

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The limits on a chosen password, in characters after normalisation.
const (
	MinLength   = 15
	MaxLength   = 256
	minDistinct = 5
)

// Normalize makes the spellings of one text equal: keyboards differ in how they compose accents and
// whether they type full-width letters.
func Normalize(password string) string { return norm.NFKC.String(password) }

// Check says why a User may not choose a password. It asks for no mix of character classes.
func Check(password, user string) error {
	password = Normalize(password)
	rest := strings.NewReplacer(user, "", "password", "", "kubernetes", "", "roster", "").Replace(strings.ToLower(password))
	switch length := utf8.RuneCountInString(password); {
	case !utf8.ValidString(password), strings.ContainsFunc(password, unicode.IsControl):
		return errors.New("the password must be UTF-8 text with no control characters")
	case length < MinLength:
		return fmt.Errorf("the password needs at least %d characters; a few unrelated words make a good one", MinLength)
	case length > MaxLength:
		return fmt.Errorf("the password may have at most %d characters", MaxLength)
	case sets.New([]rune(rest)...).Len() < minDistinct:
		return errors.New("the password is too easy to guess: it is little more than your name, an obvious word or a few repeated characters")
	}
	return nil
}

// OWASP's parameters for Argon2id. A hash names them in the PHC string format.
const (
	memoryKiB  = 19 * 1024
	passes     = 2
	lanes      = 1
	saltLength = 16
	keyLength  = 32
)

var prefix = fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$", argon2.Version, memoryKiB, passes, lanes)

// ErrBusy means that too many passwords are waiting to be hashed.
var ErrBusy = errors.New("too many passwords are waiting to be hashed")

// Hasher bounds the memory and the cores that hashing can take.
type Hasher struct {
	running, admitted chan struct{}
}

// NewHasher returns a Hasher that runs so many hashes at once, with so many more waiting.
func NewHasher(running, waiting int) *Hasher {
	return &Hasher{running: make(chan struct{}, running), admitted: make(chan struct{}, running+waiting)}
}

// Hash returns the hash of a password under a new salt.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltLength)
	rand.Read(salt)
	return h.hash(ctx, password, salt)
}

// Verify reports whether the password is the hash's. It does the same work if the hash is empty or
// unreadable, so its duration does not tell whether an account exists.
func (h *Hasher) Verify(ctx context.Context, password, hash string) (bool, error) {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(hash, prefix), "$")
	salt, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil || len(salt) != saltLength {
		salt = make([]byte, saltLength)
	}
	computed, err := h.hash(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(computed), []byte(hash)) == 1, err
}

func (h *Hasher) hash(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case h.admitted <- struct{}{}:
		defer func() { <-h.admitted }()
	default:
		return "", ErrBusy
	}
	select {
	case h.running <- struct{}{}:
		defer func() { <-h.running }()
	case <-ctx.Done():
		return "", ErrBusy
	}
	key := argon2.IDKey([]byte(Normalize(password)), salt, passes, memoryKiB, lanes, keyLength)
	return prefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key), nil
}
