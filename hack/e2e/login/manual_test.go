//go:build tools

package login

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
)

// TestDocumentedJobs runs the shell steps of docs/ci.md, with stand-ins for GitHub and GitLab. It needs curl and jq.
func TestDocumentedJobs(t *testing.T) {
	ci := startIssuer(t)
	s := newSite(t).start(t, providers(t, [3]string{"ci", "Workload", ci.url}))
	declare(t, "deploy", `[{name: a, provider: ci, claims: {repository_id: "74", ref: refs/heads/main}}, {name: b, provider: ci, claims: {project_id: "20", ref_path: refs/heads/main}}]`)
	manual, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", "ci.md"))
	must(t, err)
	load := func(file string, into any) {
		example := regexp.MustCompile("(?s)# " + file + "\n(.*?)```").FindStringSubmatch(string(manual))[1]
		must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(example, "https://login.example.com", s.url)), into))
	}
	run := func(script string, env ...string) {
		runner := newLaptop(t)
		runner.env = append([]string{"CURL_CA_BUNDLE=" + certFile(), "RUNNER_TEMP=" + runner.home, "TMPDIR=" + runner.home, "GITHUB_ENV=" + filepath.Join(runner.home, "env")}, env...)
		cmd := runner.kubectl()
		cmd.Path, cmd.Args = "/bin/bash", []string{"bash", "-eo", "pipefail", "-c", script}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "No resources found in deploy") {
			t.Errorf("%s\ngave %v:\n%s", script, err, out)
		}
	}

	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct{ Run string }
		}
	}
	load(".github/workflows/deploy.yaml", &workflow)
	job := workflow.Jobs["deploy"]
	minter := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "bearer request-token" {
			_ = json.NewEncoder(w).Encode(claims{"value": ci.sign(gitHubJob, claims{"aud": r.FormValue("audience")})})
		}
	})
	run(job.Steps[1].Run+`export "$(cat "$GITHUB_ENV")"`+"\n"+job.Steps[2].Run,
		"ROSTER="+job.Env["ROSTER"], "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token", "ACTIONS_ID_TOKEN_REQUEST_URL="+minter+"/?api-version=2.0")

	var pipeline map[string]struct {
		Tokens map[string]struct{ Aud string } `json:"id_tokens"`
		Script []string
	}
	load(".gitlab-ci.yml", &pipeline)
	run(strings.Join(pipeline["deploy"].Script, "\n"), "ID_TOKEN="+ci.sign(gitLabJob, claims{"aud": pipeline["deploy"].Tokens["ID_TOKEN"].Aud}))
}
