package login

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/identity/session"
)

var (
	gitHubJob = claims{"sub": "repo:acme/web:ref:refs/heads/main", "repository_id": "74", "repository": "acme/web", "ref": "refs/heads/main", "event_name": "push", "run_id": "1234"}
	gitLabJob = claims{"sub": "project_path:acme/web", "project_id": "20", "project_path": "acme/web", "ref": "main", "ref_path": "refs/heads/main", "pipeline_source": "push", "runner_id": 1}
)

const mainBranch = `[{name: deploy, provider: ci, claims: {repository_id: "74", ref: refs/heads/main}}]`

// exchange posts a job's token. Unless want is 0, that must be the status.
func (s *site) exchange(t testing.TB, user, token string, want int) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/workload/"+user+"/kubeconfig", nil)
	must(t, err)
	request.Header.Set("Authorization", "bearer "+token)
	response, err := s.replicas[0].http.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || want != 0 && response.StatusCode != want {
		t.Errorf("have %d, want %d: %s", response.StatusCode, want, text)
	}
	return response.StatusCode, string(text)
}

func (w *world) jobRules(t *testing.T) {
	for name, identities := range map[string]string{
		"hub":      mainBranch,
		"hub-pr":   `[{name: a, provider: ci, claims: {repository_id: "74", environment: preview, event_name: pull_request}}]`,
		"hub-wide": `[{name: a, provider: ci, claims: {repository_id: "74"}}, {name: b, provider: ci, claims: {repository: acme/web, ref: refs/heads/main}}, {name: c, provider: ci, subject: "repo:acme/web:ref:refs/heads/main"}]`,
		"lab":      `[{name: a, provider: ci, claims: {project_id: "20", ref_path: refs/heads/main, runner_id: "1"}}]`,
		"lab-wide": `[{name: a, provider: ci, claims: {project_id: "20", ref: main}}]`,
		"any-job":  `[{name: a, provider: ci, claims: {sub: "system:serviceaccount:ci:runner"}}]`,
		"no-job":   `[{name: a, provider: sso, claims: {repository_id: "74", ref: refs/heads/main}}]`,
	} {
		declare(t, name, identities)
	}
	token := func(layers ...claims) string { return w.ci.sign(append([]claims{{"aud": w.url}}, layers...)...) }
	for user, tokens := range map[string][]string{
		"hub":     {token(gitHubJob), token(gitHubJob, claims{"event_name": "workflow_dispatch", "aud": []string{"other", w.url}})},
		"hub-pr":  {token(gitHubJob, claims{"event_name": "pull_request", "environment": "preview"})},
		"lab":     {token(gitLabJob), token(gitLabJob, claims{"pipeline_source": "web"})},
		"any-job": {token(claims{"sub": "system:serviceaccount:ci:runner"})},
	} {
		for _, token := range tokens {
			w.exchange(t, user, token, http.StatusOK)
		}
	}

	var mu sync.Mutex
	var jobs sync.WaitGroup
	answers := sets.New[string]()
	refusals := []struct{ user, token, audited string }{
		{"hub", token(gitHubJob, claims{"ref": "refs/heads/main2"}), `claim \"ref\" differs`},
		{"hub", token(gitHubJob, claims{"repository_id": "740"}), `claim \"repository_id\" differs`},
		{"hub", token(gitHubJob, claims{"event_name": "pull_request_target"}), `claim \"event_name\" is not one of`},
		{"hub", token(gitHubJob, claims{"aud": "https://github.com/acme"}), "expected audience"},
		{"hub", token(gitHubJob, claims{"exp": 1}), "expired"},
		{"hub", w.stranger.sign(gitHubJob, claims{"aud": w.url}), "no Workload provider"},
		{"hub", w.stranger.sign(gitHubJob, claims{"aud": w.url, "iss": w.ci.url}), "signature"},
		{"hub", "", "not a signed JWT"},
		{"hub-pr", token(gitHubJob, claims{"environment": "preview"}), `claim \"event_name\" differs`},
		{"hub-wide", token(gitHubJob), `b: the identity must name \"repository_id\"`},
		{"lab", token(gitLabJob, claims{"pipeline_source": "merge_request_event"}), `claim \"pipeline_source\"`},
		{"lab-wide", token(gitLabJob), `must name \"project_id\"`},
		{"no-job", token(gitHubJob), "NoIdentity"},
		{"no-job", w.sso.sign(gitHubJob, claims{"aud": w.url}), w.sso.url},
		{"nobody", token(gitHubJob), "UnknownUser"},
	}
	for _, c := range refusals {
		jobs.Go(func() {
			_, body := w.exchange(t, c.user, c.token, http.StatusUnauthorized)
			mu.Lock()
			defer mu.Unlock()
			answers.Insert(body)
		})
	}
	if jobs.Wait(); answers.Len() != 1 || w.stranger.requests.Load() != 0 {
		t.Errorf("the refusals are %q, after %d requests to an issuer that is not configured", sets.List(answers), w.stranger.requests.Load())
	}
	for _, c := range refusals {
		w.audited(t, `event="SignInJob" outcome="refused"`, c.audited)
	}
}

func sessionsOf(t testing.TB, name string) []*session.Session {
	t.Helper()
	sa, err := cluster.Kube.CoreV1().ServiceAccounts(directory).Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	sessions, err := session.Store{Core: cluster.Kube.CoreV1()}.List(t.Context(), sa)
	must(t, err)
	return sessions
}

func (w *world) jobKubeconfig(t *testing.T) {
	declare(t, "deployer", mainBranch)
	_, config := w.exchange(t, "deployer", w.ci.sign(gitHubJob, claims{"aud": w.url}), http.StatusOK)
	runner := newLaptop(t)
	must(t, os.WriteFile(filepath.Join(runner.home, "kubeconfig"), []byte(config), 0o600))
	runner.run("", true, "No resources found in deployer", "get", "pods", "--kubeconfig=kubeconfig")
	if s := sessionsOf(t, "deployer")[0]; s.Origin != session.OriginWorkload || s.Device != "deploy, job 1234" || time.Until(s.Expires) > time.Hour {
		t.Errorf("the session is %+v", s)
	}
	cluster.PatchUser(t, directory, "deployer", `{"spec":{"identities":null}}`)
	dies(t, tokenIn(t, config), "deployer")
}

func (w *world) jobLimit(t *testing.T) {
	declare(t, "busy", mainBranch)
	token := w.ci.sign(gitHubJob, claims{"aud": w.url})
	_, first := w.exchange(t, "busy", token, http.StatusOK)
	var jobs sync.WaitGroup
	for range 12 {
		jobs.Go(func() { w.exchange(t, "busy", token, 0) })
	}
	jobs.Wait()
	for range 5 - len(sessionsOf(t, "busy")) {
		w.exchange(t, "busy", token, http.StatusOK)
	}
	if _, body := w.exchange(t, "busy", token, http.StatusTooManyRequests); !strings.Contains(body, "5 jobs") || len(sessionsOf(t, "busy")) != 5 {
		t.Errorf("have %d sessions, and %s", len(sessionsOf(t, "busy")), body)
	}
	works(t, tokenIn(t, first), "busy")
}

func (w *world) jobLogin(t *testing.T) {
	declare(t, "runner", mainBranch)
	runner := newLaptop(t)
	save := func(layer claims) {
		must(t, os.WriteFile(filepath.Join(runner.home, "jwt"), []byte(w.ci.sign(gitHubJob, layer)+"\n"), 0o600))
	}
	login := []string{"roster", "login", w.url, "--id-token-file=jwt", "--certificate-authority", certFile()}
	save(claims{"aud": w.url})
	runner.run("", false, "needs --username", login...)
	runner.run("", true, "Logged in as runner", append(login, "--username=runner")...)
	runner.run("", true, "No resources found in runner", "get", "pods")

	// When the session ends, the file is read again.
	runner.run("", true, "Logged runner out", "roster", "logout")
	runner.run("", true, "No resources found in runner", "get", "pods")
	runner.run("", true, "Logged runner out", "roster", "logout")
	save(claims{"aud": w.url, "exp": 1})
	runner.failsAtOnce("does not let this job sign in")
}
