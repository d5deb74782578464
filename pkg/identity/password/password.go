// Package password holds the rules for passwords, after NIST SP 800-63B, and hashes them.
package password

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The limits on a chosen password, in characters after normalisation.
const (
	MinLength     = 15
	MaxLength     = 256
	minDistinct   = 5
	minUnexpected = 10
)

// Normalize makes the spellings of one text equal: keyboards differ in how they compose accents and
// whether they type full-width letters.
func Normalize(password string) string { return norm.NFKC.String(password) }

// Check says why a User may not choose a password. It asks for no mix of character classes.
func Check(password, user string) error {
	password = Normalize(password)
	switch length := utf8.RuneCountInString(password); {
	case !utf8.ValidString(password), strings.ContainsFunc(password, unicode.IsControl):
		return errors.New("the password must be UTF-8 text with no control characters")
	case length < MinLength:
		return fmt.Errorf("the password needs at least %d characters; a few unrelated words make a good one", MinLength)
	case length > MaxLength:
		return fmt.Errorf("the password may have at most %d characters", MaxLength)
	case predictable(password, user):
		return errors.New("the password is too easy to guess: it is little more than your name, an obvious word, a repetition or a run such as 12345 or qwerty")
	}
	return nil
}

// obvious are the words that any guesser tries first.
var obvious = []string{"password", "passw0rd", "p@ssword", "p@ssw0rd", "kubernetes", "roster", "administrator", "admin", "welcome", "letmein", "changeme", "iloveyou"}

// runs are the orders in which fingers run over a keyboard, forwards or backwards.
const runs = "01234567890 !@#$%^&*() abcdefghijklmnopqrstuvwxyz qwertyuiopasdfghjklzxcvbnm qwertzuiop azertyuiopqsdfghjklmwxcvbn " +
	"1q2w3e4r5t6y7u8i9o0p 1qaz2wsx3edc4rfv5tgb6yhn7ujm qazwsxedcrfvtgbyhnujm"

// predictable counts the characters that a guesser could not have foreseen. An obvious word counts as
// one. A character counts as none if it and the two before it are part of a run, or came earlier.
func predictable(password, user string) bool {
	password = strings.ToLower(password)
	for _, word := range append([]string{user}, obvious...) {
		// Taking out a shorter name would take letters out of honest words.
		if len(word) > 2 {
			password = strings.ReplaceAll(password, word, "\x00")
		}
	}
	letters, unexpected := []rune(password), 0
	for i := range letters {
		if i < 2 {
			unexpected++
			continue
		}
		three := slices.Clone(letters[i-2 : i+1])
		forwards := string(three)
		slices.Reverse(three)
		if !strings.Contains(runs, forwards) && !strings.Contains(runs, string(three)) && !strings.Contains(string(letters[:i]), forwards) {
			unexpected++
		}
	}
	return unexpected < minUnexpected || sets.New(letters...).Len() < minDistinct
}
