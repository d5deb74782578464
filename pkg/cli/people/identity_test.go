package people

import (
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestIdentityFlag(t *testing.T) {
	var spec adminv1.UserSpec
	flags := pflag.NewFlagSet("create", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	addIdentityFlag(flags, &spec)
	if err := flags.Parse([]string{"--identity=google:lena@example.com", "--identity=ci:repository_id=74,ref=refs/heads/main", "--identity=google:a:1"}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]adminv1.Identity{
		{Name: "google", Provider: "google", Email: "lena@example.com"},
		{Name: "ci", Provider: "ci", Claims: map[string]adminv1.ClaimValue{"repository_id": "74", "ref": "refs/heads/main"}},
		{Name: "google-2", Provider: "google", Subject: "a:1"},
	}, spec.Identities); diff != "" {
		t.Error(diff)
	}
	for _, value := range []string{"lena@example.com", "google:", ":1"} {
		if flags.Set("identity", value) == nil {
			t.Errorf("%q is accepted", value)
		}
	}
}
