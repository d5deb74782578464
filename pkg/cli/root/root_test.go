package root

import (
	"errors"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kuberoster/roster/pkg/cli"
)

// run has no cluster, so a command that succeeds or exits with 2 has asked none.
func run(t *testing.T, line string) (stdout, stderr string, code int) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	env := cli.NewEnv(streams)
	env.Now = func() time.Time { return time.Date(2027, 1, 2, 9, 0, 0, 0, time.FixedZone("", -5*3600)) }
	env.Clients = func() (*cli.Clients, error) { return nil, errors.New("no \x1b[2Jcluster") }
	code = Run(t.Context(), env, strings.Fields(line))
	return out.String(), errOut.String(), code
}

func TestMistakesInTheCommandLine(t *testing.T) {
	const grant = "grant alice g --cluster-role view "
	for line, want := range map[string]string{
		"whocan":                                     "who-can",
		"create":                                     "NAME is missing",
		"create alice bob":                           `unexpected argument "bob"`,
		"create Alice@example.com":                   "cannot be a username",
		"create default":                             "belongs to Kubernetes",
		"create alice --expires=":                    "not a date",
		"create alice --expires 2026-12-31":          "is in the past",
		"create alice -o wide":                       "json, yaml, name",
		"create alice --dry-run=yes":                 "none, server, client",
		"grant alice g --in a":                       "--cluster-role and --role",
		"grant alice g --role r --cluster-wide":      "belongs to a namespace",
		grant + "-n prod":                            "say where",
		grant + "--in ,":                             "say where",
		grant + "--in a --cluster-wide":              "say where",
		grant + "--selector tier!=prod":              "must have",
		grant + "--in a --for 4":                     "not a length of time",
		grant + "--in a --for=":                      "not a length of time",
		grant + "--in a --until=":                    "not a date",
		grant + "--in a --for 4h --until 2027-03-01": "none of the others",
		"kubeconfig alice --ttl 5m":                  "at least 10m",
		"revoke alice":                               "SESSION or --all",
		"revoke alice abc --all":                     "SESSION or --all",
		"who-can get pods -n a --cluster-wide":       "choose one",
	} {
		if stdout, stderr, code := run(t, line); code != 2 || stdout != "" || !strings.Contains(stderr, want) || !strings.Contains(stderr, "--help") {
			t.Errorf("%s: exit code %d, %q; want 2 and %q", line, code, stderr, want)
		}
	}
}

func TestFailure(t *testing.T) {
	if _, stderr, code := run(t, "access alice"); code != 1 || stderr != "error: no \\x1b[2Jcluster\n" {
		t.Errorf("exit code %d, %q", code, stderr)
	}
}

func TestCreateOffline(t *testing.T) {
	stdout, stderr, code := run(t, "create alice --group web,web --group db --expires 2027-03-01 --dry-run=client -o yaml")
	const want = `apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: alice
  namespace: roster-users
spec:
  expiresAt: "2027-03-02T04:59:59Z"
  groups:
  - name: web
  - name: db
`
	const note = "user.admin.kuberoster.io/alice created until 2027-03-01 23:59:59 UTC-05:00 (in 58d15h) (client dry run)\n"
	if code != 0 || stdout != want || stderr != note {
		t.Errorf("exit code %d\n%s%s", code, stdout, stderr)
	}
}
