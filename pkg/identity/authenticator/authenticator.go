// Package authenticator deals with authenticator apps: TOTP with the settings that all of them accept
// (SHA-1, six digits, 30 seconds).
package authenticator

import (
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"image/color"
	"net/url"
	"strings"
	"time"

	"github.com/boombuler/barcode/qr"
	"github.com/pquerna/otp/hotp"
	"golang.org/x/text/width"
)

const (
	seedLength  = 20
	stepSeconds = 30
)

// NewSeed returns a new key, in base 32.
func NewSeed() string {
	seed := make([]byte, seedLength)
	rand.Read(seed)
	return base32.StdEncoding.EncodeToString(seed)
}

// ValidSeed reports whether NewSeed could have returned the seed.
func ValidSeed(seed string) bool {
	key, err := base32.StdEncoding.DecodeString(seed)
	return err == nil && len(key) == seedLength && base32.StdEncoding.EncodeToString(key) == seed
}

// Spaced returns a seed in groups of four, for typing by hand.
func Spaced(seed string) string {
	var groups []string
	for ; len(seed) > 4; seed = seed[4:] {
		groups = append(groups, seed[:4])
	}
	return strings.Join(append(groups, seed), " ")
}

// Match returns the time step, later than the last one used, whose code this is. It allows the phone's
// clock to be one step out.
func Match(seed, code string, lastUsed uint64, now time.Time) (step uint64, ok bool) {
	if !ValidSeed(seed) {
		return 0, false
	}
	code = strings.Join(strings.Fields(width.Narrow.String(code)), "")
	current := uint64(now.Unix() / stepSeconds)
	// Latest first: were two steps to share a code, using the earlier would leave it good for a replay.
	for _, step := range []uint64{current + 1, current, current - 1} {
		if step > lastUsed && hotp.Validate(code, step, seed) {
			return step, true
		}
	}
	return 0, false
}

// URI returns what an app scans. It leaves the default settings out, so that the QR code fits a terminal.
func URI(serviceURL, user, seed string) string {
	host := strings.NewReplacer("https://", "", ":", "-").Replace(serviceURL)
	return "otpauth://totp/Roster:" + url.PathEscape(user+"@"+host) + "?issuer=Roster&secret=" + url.QueryEscape(seed)
}

// QR returns the rows of a QR code, quiet zone included, with true for dark.
func QR(uri string) ([][]bool, error) {
	const quiet = 4
	code, err := qr.Encode(uri, qr.L, qr.Auto)
	if err != nil {
		// The library's error quotes the URI, and so the seed.
		return nil, fmt.Errorf("%d bytes do not fit a QR code", len(uri))
	}
	size := code.Bounds().Dx()
	rows := make([][]bool, size+2*quiet)
	for y := range rows {
		rows[y] = make([]bool, len(rows))
	}
	for y := range size {
		for x := range size {
			rows[quiet+y][quiet+x] = color.GrayModel.Convert(code.At(x, y)) == color.Gray{}
		}
	}
	return rows, nil
}
