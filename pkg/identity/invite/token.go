package invite

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"regexp"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/identity/credential"
)

// Path comes between the service's URL and the token in a link.
const Path = "/invite/"

// Token is the last part of a link: the User's UID, a dot and a secret.
type Token string

var tokenShape = regexp.MustCompile(`^([0-9a-f-]{36})\.[A-Z2-7]{26,64}$`)

// ParseToken drops the punctuation that a mail program takes for part of a link.
func ParseToken(text string) Token {
	return Token(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

func newToken(user types.UID) Token { return Token(string(user) + "." + rand.Text()) }

// User returns the UID that the token names, or "" if it is no token.
func (t Token) User() types.UID {
	if match := tokenShape.FindStringSubmatch(string(t)); match != nil {
		return types.UID(match[1])
	}
	return ""
}

// Opens reports whether the token is that of a stored invite that has not expired.
func (t Token) Opens(state credential.State, now time.Time) bool {
	return subtle.ConstantTimeCompare(t.hash(), state.InviteHash) == 1 && now.Before(state.InviteExpires)
}

// A token is random and long, so a fast hash is enough.
func (t Token) hash() []byte {
	sum := sha256.Sum256([]byte(t))
	return sum[:]
}
