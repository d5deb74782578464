package password

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
)

func TestCheck(t *testing.T) {
	for password, want := range map[string]string{
		"plum orbit seven kettle":              "",
		"onlylowercaseletters":                 "",
		"床前明月光疑是地上霜举头望明月":                      "",
		"my password is about alice 🍑":         "",
		strings.Repeat("plum orbit seven", 16): "",
		"48213950778126043":                    "",
		"correct horse battery staple":         "",
		"123456789012345":                      "easy to guess",
		"password1234567":                      "easy to guess",
		"987654321098765":                      "easy to guess",
		"qwertyuiopasdfgh":                     "easy to guess",
		"abcdefghijklmnop":                     "easy to guess",
		"1q2w3e4r5t6y7u8i":                     "easy to guess",
		"monkeymonkeymonkey":                   "easy to guess",
		"iloveyouiloveyou":                     "easy to guess",
		"P@ssw0rd12345678!":                    "easy to guess",

		"fourteen chars":               "at least 15",
		"床前明月光疑是地上霜":                   "at least 15",
		"abcdefghijklme\u0301":         "at least 15",
		strings.Repeat("abcdefgh", 33): "at most 256",
		"plum orbit\x00seven kettle":   "control characters",
		"plum orbit \xff seven kettle": "UTF-8",
		"aaaaaaaaaaaaaaaaaaaa":         "easy to guess",
		"PasswordPassword1!":           "easy to guess",
		"alice-kubernetes-123":         "easy to guess",
		"ａｌｉｃｅａｌｉｃｅａｌｉｃｅ":              "easy to guess",
	} {
		if err := Check(password, "alice"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", password, err, want)
		}
	}
}

func TestHash(t *testing.T) {
	h := NewHasher(1, 0)
	first, _ := h.Hash(t.Context(), "caf\u00e9 ORBIT")
	second, _ := h.Hash(t.Context(), "caf\u00e9 ORBIT")
	if !strings.HasPrefix(first, "$argon2id$v=19$m=19456,t=2,p=1$") || first == second {
		t.Fatalf("want OWASP's parameters and a new salt each time, have %s and %s", first, second)
	}
	for _, c := range []struct {
		password, hash string
		want           bool
	}{
		{"cafe\u0301 ＯＲＢＩＴ", first, true},
		{"caf\u00e9 orbit", first, false},
		{"caf\u00e9 ORBIT", strings.Replace(first, "m=19456", "m=99999999", 1), false},
		{"", "", false},
	} {
		if got, err := h.Verify(t.Context(), c.password, c.hash); got != c.want || err != nil {
			t.Errorf("Verify(%q, %q) = %v, %v", c.password, c.hash, got, err)
		}
	}
}

func TestStoredParametersCount(t *testing.T) {
	raised, err := argon2id.CreateHash("plum orbit", &argon2id.Params{Memory: 32 * 1024, Iterations: 3, Parallelism: 1, SaltLength: 24, KeyLength: 48})
	if err != nil {
		t.Fatal(err)
	}
	h := NewHasher(2, 0)
	for hash, want := range map[string]bool{
		raised:                                   true,
		strings.Replace(raised, "t=3", "t=0", 1): false,
		strings.Replace(raised, "t=3", "t=4000000000", 1): false,
		strings.Replace(raised, "p=1", "p=0", 1):          false,
		raised[:strings.LastIndex(raised, "$")+1]:         false,
	} {
		if have, err := h.Verify(t.Context(), "plum orbit", hash); have != want || err != nil {
			t.Errorf("%s: have %v, %v", hash, have, err)
		}
	}

	// It needs the memory of two, so it waits until it can run alone.
	synctest.Test(t, func(t *testing.T) {
		h := NewHasher(2, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		h.running.TryAcquire(1)
		if _, err := h.Verify(ctx, "plum orbit", raised); !errors.Is(err, ErrBusy) {
			t.Errorf("beside another hash: %v", err)
		}
	})
}

func TestHasherIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHasher(1, 1)
		h.admitted <- struct{}{}
		if !h.running.TryAcquire(1) {
			t.Fatal("no place is free")
		}

		// Even a hash that cannot match takes its turn.
		ctx, cancel := context.WithCancel(t.Context())
		waiter := make(chan error, 1)
		go func() {
			_, err := h.Verify(ctx, "guess", "")
			waiter <- err
		}()
		synctest.Wait()
		if len(waiter) > 0 {
			t.Fatal("a second hash ran beside the first")
		}
		if _, err := h.Hash(t.Context(), "one too many"); !errors.Is(err, ErrBusy) {
			t.Errorf("past the queue: %v", err)
		}
		cancel()
		if err := <-waiter; !errors.Is(err, ErrBusy) || len(h.admitted) != 1 {
			t.Errorf("after giving up: %v, with %d admitted", err, len(h.admitted))
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add("plum orbit seven kettle", "alice")
	f.Add("\ufdfa\ufdfa", "")
	f.Fuzz(func(t *testing.T, password, user string) {
		err := Check(password, user)
		if (err == nil) != (Check(Normalize(password), user) == nil) {
			t.Error("two spellings of one password are judged differently")
		}
		if length := utf8.RuneCountInString(Normalize(password)); err == nil && (length < MinLength || length > MaxLength) {
			t.Errorf("accepted %d characters", length)
		}
	})
}
