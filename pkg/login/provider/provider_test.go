package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	client := "clientID: id, clientSecretFile: " + write("secret", "\ufeffhush\r\n")
	providers, err := Load(write("good", "\ufeffproviders:\r\n- {name: code, kind: GitHub, "+client+"}\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if secret, err := providers[0].clientSecret(); secret != "hush" || providers[0].Issuer != gitHubURL {
		t.Errorf("have %+v with %q, %v", providers[0].Config, secret, err)
	}

	const issuer = `issuer: "https://sso.example.com"`
	for entries, want := range map[string]string{
		"{name: Google, kind: GitHub}":                                                          "cannot name a provider",
		"{name: a, kind: oidc}":                                                                 "kind must be",
		"{name: a, kind: Workload}":                                                             "issuer must",
		`{name: a, kind: Workload, issuer: "http://sso.example.com"}`:                           "issuer must",
		"{name: a, kind: Workload, " + issuer + ", clientID: id}":                               "takes no clientID",
		"{name: a, kind: Workload, " + issuer + ", caFile: missing}":                            "caFile",
		"{name: a, kind: OIDC, " + issuer + "}":                                                 "are required",
		"{name: a, kind: GitHub, clientID: id, clientSecret: hush}":                             `unknown field "clientSecret"`,
		"{name: a, kind: GitHub, clientID: id, clientSecretFile: " + write("empty", "\n") + "}": "is empty",
		"{name: a, kind: GitHub, " + client + "}, {name: a}":                                    "two providers are named a",
	} {
		if _, err := Load(write("bad", "providers: ["+entries+"]")); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: have %v, want %q", entries, err, want)
		}
	}
}
