package authenticator

import (
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp"
)

// RFC 6238's key, and the last six digits of its code for the second 1111111109.
const (
	seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	code = "081804"
	step = 1111111109 / 30
)

func TestMatch(t *testing.T) {
	for name, c := range map[string]struct {
		seed, code string
		last       uint64
		offset     int64
		want       bool
	}{
		"now":                    {seed, code, step - 1, 0, true},
		"a step late":            {seed, code, 0, 30, true},
		"a step early":           {seed, code, 0, -30, true},
		"as the app shows it":    {seed, " 081 804 ", 0, 0, true},
		"from a CJK keyboard":    {seed, "０８１８０４", 0, 0, true},
		"two steps late":         {seed, code, 0, 60, false},
		"two steps early":        {seed, code, 0, -60, false},
		"used":                   {seed, code, step, 0, false},
		"older than one used":    {seed, code, step + 1, 0, false},
		"wrong":                  {seed, "081805", 0, 0, false},
		"empty":                  {seed, "", 0, 0, false},
		"a key in another shape": {strings.ToLower(seed), code, 0, 0, false},
	} {
		if got, ok := Match(c.seed, c.code, c.last, time.Unix(1111111109+c.offset, 0)); ok != c.want || ok && got != step {
			t.Errorf("%s: step %d, %v", name, got, ok)
		}
	}
}

func TestURIAndQR(t *testing.T) {
	for _, user := range []string{"alice", strings.Repeat("a", 253)} {
		seed := NewSeed()
		uri := URI("https://login.example.com:8443", user, seed)
		key, err := otp.NewKeyFromURL(uri)
		if err != nil || key.Secret() != seed || key.Issuer() != "Roster" || key.AccountName() != user+"@login.example.com-8443" {
			t.Fatalf("%s: %v", uri, err)
		}
		rows, err := QR(uri)
		if err != nil || len(rows) > 80 {
			t.Fatalf("want a code that fits a terminal, have %d columns, %v", len(rows), err)
		}
		// The quiet zone, then a finder pattern's dark ring, light ring and dark middle.
		if rows[3][3] || !rows[4][4] || rows[5][5] || !rows[6][6] {
			t.Error("the code is inverted or has no margin")
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add(seed, code, uint64(0))
	f.Add("", "", uint64(step))
	f.Fuzz(func(t *testing.T, seed, code string, last uint64) {
		now := time.Unix(1111111109, 0)
		if got, ok := Match(seed, code, last, now); ok {
			if _, again := Match(seed, code, got, now); again || got <= last || len(seed) != 32 {
				t.Errorf("step %d after %d; works again: %v", got, last, again)
			}
		}
	})
}
