package shortcut

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
)

func TestOnlyAPlainHitIsAnswered(t *testing.T) {
	const line = "token --url=https://login.example.com --username=alice"
	later := time.Now().Add(time.Hour).Truncate(time.Second)
	stored := map[string]cache.Entry{
		"":      {Ticket: "now", Token: "hub", TokenExpires: later},
		"east":  {Ticket: "now", Token: "east", TokenExpires: later},
		"ended": {Ticket: "before", Token: "ended", TokenExpires: later},
		"due":   {Ticket: "now", Token: "due", TokenExpires: time.Now().Add(time.Minute)},
	}
	for args, want := range map[string]string{
		line: "hub",
		line + " --certificate-authority=ca.pem --browser": "hub",
		line + " --member=east":                            "east",
		line + " --member=ended":                           "",
		line + " --member=due":                             "",
		line + " --member=unknown":                         "",
		line + " --member east":                            "",
		line + " --username=bob":                           "",
		line + " --help":                                   "",
		strings.Replace(line, "token", "logout", 1):        "",
		"token": "",
		"":      "",
	} {
		t.Run(args, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("USERPROFILE", home)
			dir, _ := cache.Dir()
			login, err := cache.Open(dir, "https://login.example.com", "alice")
			for member, entry := range stored {
				if err == nil {
					err = login.Member(member).Update(t.Context(), func(e *cache.Entry) error { *e = entry; return nil })
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			entry, hit := cached(strings.Fields(args))
			if hit != (want != "") {
				t.Fatalf("hit is %v, with %+v", hit, entry)
			}
			if !hit {
				return
			}
			var out bytes.Buffer
			var got clientauthv1.ExecCredential
			if err := entry.Print(&out); err != nil || json.Unmarshal(out.Bytes(), &got) != nil || got.APIVersion != clientauthv1.SchemeGroupVersion.String() ||
				got.Status.Token != want || !got.Status.ExpirationTimestamp.Time.Equal(later) {
				t.Errorf("printed %s: %v", &out, err)
			}
			if _, hit := cached(strings.Fields(args)); hit {
				t.Error("kubectl asks again when a token was refused, and got the same one")
			}
		})
	}
}
