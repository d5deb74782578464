package validation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestParseIdentity(t *testing.T) {
	for text, want := range map[string]adminv1.Identity{
		" lena@example.com ": {Email: "lena@example.com"},
		"583231":             {Subject: "583231"},
		"sub=a@b,c==":        {Subject: "a@b,c=="},
		"tid=A, oid=B=":      {Claims: map[string]adminv1.ClaimValue{"tid": "A", "oid": "B="}},
	} {
		want.Name, want.Provider = "sso", "sso"
		if have, err := ParseIdentity("sso", text); err != nil || !cmp.Equal(have, want) {
			t.Errorf("%q: have %+v, %v", text, have, err)
		}
	}
	for _, text := range []string{"", "sub=", "a@b, c@d", "Lena <lena@example.com>", "tid=", "tid=A,tid=B", "tid=A,oid", strings.Repeat("1", 256)} {
		if have, err := ParseIdentity("sso", text); err == nil {
			t.Errorf("%q: have %+v", text, have)
		}
	}
	if _, err := ParseIdentity("Google Workspace", "1"); err == nil {
		t.Error("any text names a provider")
	}
}
