package backup

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func fixture(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/backup-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1Opens(t *testing.T) {
	text := fixture(t)
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, fromPowerShell} {
		f, err := read(strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		user, err := userOf(f.Users[0])
		if err != nil || user.Spec.Nickname != "爱丽丝" || *user.Spec.IsActive || f.Groups[0].Name != "developers" ||
			string(f.Credentials["alice"]["totpLastStep"]) != "63116280" || string(f.Passwords["passwords"]["alice"]) != "plum orbit seven kettle" {
			t.Errorf("%+v, %+v, %v", f, user, err)
		}
	}
}

func TestABadFileIsRefused(t *testing.T) {
	text := fixture(t)
	for saved, want := range map[string]string{
		"":                 "cut short",
		text[:len(text)-3]: "cut short",
		text + text:        "damaged",
		`{"kind": "List"}`: "not made by",
		strings.Replace(text, `"version": 1`, `"version": 2`, 1):    "version 2",
		strings.Replace(text, `"users": [`, `"users": [null,`, 1):   "damaged",
		strings.Replace(text, `"NjMxMTYyODA="`, `"not base64!"`, 1): "damaged",
	} {
		if _, err := read(strings.NewReader(saved)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("have %v, want %q", err, want)
		}
	}
}
