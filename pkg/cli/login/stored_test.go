package login

import (
	"os"
	"reflect"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/cli/login/client"
)

func storedProfile(t *testing.T, context string) client.Profile {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	env := cli.NewEnv(genericiooptions.NewTestIOStreamsDiscard())
	*env.Flags.KubeConfig, *env.Flags.Context = "testdata/kubeconfig-v1.yaml", context
	profile, err := currentTokenProfile(env)
	must(t, err)
	return profile
}

func TestStoredLoginsLoad(t *testing.T) {
	for context, want := range map[string]client.Profile{
		"password": {User: "bob", CAFile: "/etc/roster-ca.crt"},
		"browser":  {User: "alice", Browser: true},
		"prod":     {User: "alice", Browser: true, Member: "prod"},
		"ssh":      {User: "lena", Browser: true, Paste: true},
		"job":      {User: "deploy", IDTokenFile: "/run/token.jwt"},
	} {
		have := storedProfile(t, context)
		want.URL, want.CacheDir, have.Now = "https://login.example.com", have.CacheDir, nil
		if !reflect.DeepEqual(have, want) {
			t.Errorf("%s: have %+v", context, have)
		}
	}
}

func TestAMembersStoredTokenLoads(t *testing.T) {
	profile, now := storedProfile(t, "prod"), time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	profile.Now = func() time.Time { return now }
	// The member's file counts only beside its login's.
	must(t, os.CopyFS(profile.CacheDir, os.DirFS("client/testdata")))
	must(t, os.CopyFS(profile.CacheDir, os.DirFS("testdata/cache")))
	have, err := profile.Cached()
	want := cache.Entry{Ticket: "examplesessn.EXAMPLEEXAMPLEEXAMPLE23456", Token: "example-member-token", TokenExpires: now.Add(15 * time.Minute)}
	if err != nil || have != want {
		t.Fatalf("have %+v, %v", have, err)
	}
	if have, err := profile.Token(t.Context()); err != nil || have != want {
		t.Errorf("it is not used: have %+v, %v", have, err)
	}
}
