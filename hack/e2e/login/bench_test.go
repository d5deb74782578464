package login

import (
	"crypto/rand"
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func uniqueName() string { return "bench-" + strings.ToLower(rand.Text()) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// timeEach reports the median and the worst time of a benchmark's runs.
func timeEach(b *testing.B, do func()) {
	var times []time.Duration
	for b.Loop() {
		harness.Rest()
		started := time.Now()
		do()
		times = append(times, time.Since(started))
	}
	report(b, times)
}

func report(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(milliseconds(times[len(times)/2]), "median-ms")
	b.ReportMetric(milliseconds(times[len(times)-1]), "worst-ms")
}

var kubelogin = flag.String("kubelogin", "", "path of int128/kubelogin, for BenchmarkCachedToken to compare with")

// BenchmarkCachedToken is the whole process that kubectl starts for each command.
func BenchmarkCachedToken(b *testing.B) {
	r, p, laptop := startReplica(b), newPerson(b, uniqueName()), newLaptop(b)
	p.enrol(r)
	laptop.logIn(r, p, password)
	laptop.run("", true, "ExecCredential", "roster", "token")
	plugin, err := pluginPath()
	must(b, err)
	lines := map[string][]string{"roster": {plugin, "token", "--url=" + r.url, "--username=" + p.name, "--certificate-authority=" + certFile()}}
	if *kubelogin != "" {
		lines["kubelogin"] = laptop.kubelogIn(r)
	}
	times := harness.Times{}
	for b.Loop() {
		// Each kubectl is a new process. The same one asking again would mean that its token was refused.
		laptop.cache(r, p).AskedAgain(0)
		for name, line := range lines {
			times.Time(name, func() { must(b, laptop.credentialPlugin(line).Run()) })
		}
	}
	times.Report(b)
}

func (l *laptop) credentialPlugin(line []string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), line[0], line[1:]...)
	cmd.Env = []string{"HOME=" + l.home, `KUBERNETES_EXEC_INFO={"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","spec":{}}`}
	return cmd
}

// kubelogIn fills kubelogin's cache from a stand-in provider, and returns its command line.
func (l *laptop) kubelogIn(r *replica) []string {
	address, err := controlplane.ReserveAddress()
	must(l.t, err)
	line := []string{
		*kubelogin, "get-token", "--oidc-issuer-url=" + startIssuer(l.t).url, "--oidc-client-id=" + clientID, "--oidc-client-secret=" + clientSecret,
		"--oidc-pkce-method=S256", "--certificate-authority=" + certFile(), "--skip-open-browser", "--listen-address=" + address,
	}
	cmd := l.credentialPlugin(line)
	must(l.t, cmd.Start())
	browser := &http.Client{Transport: r.http.Transport, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.URL.RawQuery += "&as=" + url.QueryEscape(`{"sub":"alice"}`)
		return nil
	}}
	harness.Eventually(l.t, func() error {
		response, err := browser.Get("http://" + address)
		if err == nil {
			err = response.Body.Close()
		}
		return err
	})
	must(l.t, cmd.Wait())
	return line
}

var benchUsers = flag.Int("users", 10000, "how many Users BenchmarkPages makes")

// BenchmarkPages times the service's answers to a browser, redirects included, among many people with single sign-on.
func BenchmarkPages(b *testing.B) {
	cluster.CreateGroup(b, directory, "staff", adminv1.GroupSpec{})
	cluster.CreateGroup(b, directory, "on-call", adminv1.GroupSpec{
		Grants:   []adminv1.Grant{harness.Grant("view", "default")},
		Requests: &adminv1.RequestRules{From: []string{"staff"}, Approvers: []string{"staff"}, MaxDurationSeconds: 3600},
	})
	cluster.Populate(b, *benchUsers, func(i int) (string, adminv1.UserSpec) {
		name := fmt.Sprint("person-", i)
		return name, adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "staff"}}, Identities: []adminv1.Identity{{Name: "work", Provider: "sso", Subject: name}}}
	})
	cluster.WaitSilent(b)
	s, times := newSite(b).start(b, providers(b, [3]string{"sso", "OIDC", startIssuer(b).url})), harness.Times{}
	approver := s.visitor(b, claims{"sub": "person-0"}).signInAt("sso")
	for i := 1; b.Loop(); i++ {
		name := fmt.Sprint("person-", i)
		v := s.visitor(b, claims{"sub": name})
		page := func(name string, do func()) { harness.Rest(); times.Time(name, do) }
		page("sign-in-page", func() { v.get("/login").sees("<h1>Sign in</h1>") })
		page("sign-in", func() { v.signInAt("sso").is(name) })
		page("account", func() { v.get("/").is(name) })
		page("requests", func() { v.get("/requests").sees("on-call") })
		page("ask", func() { v.post("/requests", "group", "on-call", "for", "1h", "reason", "INC-204").sees("Waiting") })
		page("request", func() { approver.get(v.at.Path).sees("INC-204") })
		page("approve", func() {
			approver.post(v.at.Path, "form", "Approve", "uid", approver.find(`name="uid" value="(.*?)"`)).sees("approved by")
		})
	}
	times.Report(b)
}

// post sends one call and returns the status, or 0 for no answer.
func post(client *http.Client, url, body string, header http.Header) int {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

// renew keeps its connection, so that its time is the server's.
func (r *replica) renew(b *testing.B, session protocol.Session) {
	if status := post(r.http, r.url+protocol.PathToken, "{}", http.Header{"Authorization": {"Bearer " + session.Ticket}}); status != http.StatusOK {
		b.Fatalf("a renewal gave %d", status)
	}
}

// BenchmarkRenewal is one renewal, with its requests to the API server. The aim is 20 ms.
func BenchmarkRenewal(b *testing.B) {
	r := startReplica(b)
	session := newPerson(b, uniqueName()).enrol(r)
	timeEach(b, func() { r.renew(b, session) })
}

// BenchmarkWrongPasswords sends 200 at once, each on its own connection and from its own address so
// that no limit spares the service a hash, and times renewals meanwhile. The aim is a peak under 256 MiB.
// It needs Linux.
func BenchmarkWrongPasswords(b *testing.B) {
	r, p := startReplica(b, "--trusted-proxy=127.0.0.0/8"), newPerson(b, uniqueName())
	session := p.enrol(r)
	roots, err := cert.NewPool(certFile())
	must(b, err)
	strangers := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	var renewals []time.Duration
	var denied atomic.Int64
	round := 0
	for b.Loop() {
		round++
		var guesses sync.WaitGroup
		for i := range 200 {
			from := http.Header{"X-Forwarded-For": {fmt.Sprintf("2001:db8:%x:%x::1", round, i)}}
			guesses.Go(func() {
				if post(strangers, r.url+protocol.PathSignIn, `{"user":"`+p.name+`","password":"a wrong guess","code":"000000"}`, from) == http.StatusUnauthorized {
					denied.Add(1)
				}
			})
		}
		var done atomic.Bool
		go func() { guesses.Wait(); done.Store(true) }()
		for ; !done.Load(); time.Sleep(50 * time.Millisecond) {
			started := time.Now()
			r.renew(b, session)
			renewals = append(renewals, time.Since(started))
		}
	}
	report(b, renewals)
	b.ReportMetric(float64(denied.Load())/float64(round), "hashed/op")

	r.reportPeak(b)
}

func (r *replica) reportPeak(b *testing.B) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.Pid()))
	must(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	b.ReportMetric(peak/1024, "peak-MiB")
}

// BenchmarkWorkloadExchange is a job's request for a kubeconfig, alone and among 200 at once for one User.
// The aim for one alone is 15 ms. It needs Linux.
func BenchmarkWorkloadExchange(b *testing.B) {
	for _, jobs := range []int{1, 200} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			ci := startIssuer(b)
			r, p := startReplica(b, providers(b, [3]string{"ci", "Workload", ci.url})), declare(b, uniqueName(), mainBranch)
			bearer := "Bearer " + ci.sign(gitHubJob, claims{"aud": r.url})
			exchange := func() time.Duration {
				started := time.Now()
				if status := post(r.http, r.url+"/workload/"+p.name+"/kubeconfig", "", http.Header{"Authorization": {bearer}}); status != http.StatusOK {
					b.Errorf("an exchange gave %d", status)
				}
				return time.Since(started)
			}
			exchange() // The first fetches the issuer's keys.
			var times []time.Duration
			for b.Loop() {
				round := make([]time.Duration, jobs)
				var running sync.WaitGroup
				for i := range round {
					running.Go(func() { round[i] = exchange() })
				}
				running.Wait()
				b.StopTimer()
				times = append(times, round...)
				for _, s := range sessionsOf(b, p.name) {
					must(b, session.Store{Core: cluster.Kube.CoreV1()}.Delete(b.Context(), s))
				}
				harness.Rest()
				b.StartTimer()
			}
			report(b, times)
			r.reportPeak(b)
		})
	}
}
