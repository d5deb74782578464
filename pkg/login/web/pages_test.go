package web

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/logintest"
)

// twice sends a form two times at once and a third time just after, from a browser that keeps only the last answer.
func (f *fixture) twice(path, body string) *httptest.ResponseRecorder {
	f.t.Helper()
	body += "&once=" + url.QueryEscape(time.Now().String())
	answers := make([]*httptest.ResponseRecorder, 2)
	var clicks sync.WaitGroup
	for i := range answers {
		dropped := &fixture{Cluster: f.Cluster, t: f.t, server: f.server, header: f.header.Clone()}
		clicks.Go(func() { answers[i] = dropped.send("POST", path, body) })
	}
	clicks.Wait()
	last := f.send("POST", path, body)
	for _, earlier := range answers {
		if earlier.Code != last.Code || earlier.Body.String() != last.Body.String() {
			f.t.Errorf("%s gave %d and then %d", path, earlier.Code, last.Code)
		}
	}
	time.Sleep(30 * time.Second)
	return last
}

func (f *fixture) expectSessions(want int) {
	f.t.Helper()
	if have := len(f.Secrets(session.Kind)); have != want {
		f.t.Fatalf("have %d sessions, want %d", have, want)
	}
}

func (f *fixture) download() string {
	for _, secret := range f.Secrets(session.Kind) {
		if s := session.FromSecret(&secret); s.Origin == session.OriginKubeconfig {
			return s.ID
		}
	}
	return ""
}

func TestADoubleClickActsOnce(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		const chosen = "another long password"
		link := invite.Path + f.Invite(f.AddUser("alice", adminv1.UserSpec{}), invite.KeepPending)
		f.expect(f.twice(link, form("new", logintest.Password, "again", logintest.Password, "seed", seed, "code", f.code())), 303, "notice=welcome")
		f.expectSessions(1)
		f.expect(f.twice("/kubeconfig", ""), 200, "token:")
		f.expectSessions(2)
		f.expect(f.twice("/sessions/end", form("id", f.download())), 303, "notice=session")
		f.expect(f.twice("/password", form("password", logintest.Password, "new", chosen, "again", chosen, "code", f.code())), 303, "notice=password")
		f.expect(f.send("GET", "/", ""), 200)
		f.expect(f.twice("/logout", ""), 303, "notice=out")
		f.expect(f.twice("/login", form("user", "alice", "password", chosen, "code", f.code())), 303)
		f.expectSessions(1)
		f.expect(f.send("GET", "/", ""), 200)
	})
}

func TestAReloadKeepsTheKey(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		user := f.AddUser("alice", adminv1.UserSpec{})
		link := invite.Path + f.Invite(user, invite.KeepPending)
		key := func(path string) string {
			return regexp.MustCompile(`name="seed" value="(\w+)"`).FindStringSubmatch(f.expect(f.send("GET", path, ""), 200).Body.String())[1]
		}
		first := key(link)
		for _, tail := range []string{"", ".", ").", "/", "%3E"} {
			if key(link+tail) != first {
				t.Errorf("the key changed at the link with %q", tail)
			}
		}
		cookies := f.header.Get("Cookie")
		if f.header.Del("Cookie"); key(link) == first {
			t.Error("the link alone gives the key away")
		}
		f.header.Set("Cookie", cookies)
		f.expect(f.send("POST", link+".", form("new", logintest.Password, "again", logintest.Password, "seed", first, "code", logintest.Code(t, first))), 303)
		if strings.Contains(f.header.Get("Cookie"), first) {
			t.Error("the browser keeps the key")
		}
	})
}

func TestAPageThatTimedOutClaimsNothing(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol(adminv1.UserSpec{})
		f.expect(f.send("POST", "/kubeconfig", ""), 200)
		time.Sleep(time.Hour)
		to := f.expect(f.send("POST", "/sessions/end", form("id", f.download())), 303).Header().Get("Location")
		if page := f.expect(f.send("GET", to, ""), 200, "Nothing was done").Body.String(); strings.Contains(page, "message notice") || f.download() == "" {
			t.Errorf("have:\n%s", page)
		}
	})
}

func TestAnErrorShowsInItsForm(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.enrol(adminv1.UserSpec{})
		page := f.expect(f.send("POST", "/password", form("form", "password", "new", "a", "again", "b")), 400).Body.String()
		if before, inForm, _ := strings.Cut(page, `<form id="password"`); strings.Contains(before, "differ") || !strings.Contains(inForm, "autofocus>The two passwords differ.") {
			t.Errorf("have:\n%s", page)
		}
		// This form has gone with its session.
		f.expect(f.send("POST", "/sessions/end", form("form", "gone", "id", "gone")), 404, "You have no such session")
	})
}

func TestSignInLeadsOnlyToOwnPages(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		const terminal = "/terminal?challenge=x&device=a%26b"
		f.expect(f.send("GET", terminal, ""), 303, "/login?next="+url.QueryEscape(terminal))
		f.header.Set("Sec-Fetch-Site", "cross-site")
		if refresh := f.send("GET", "/login?next=%2Fterminal", "").Header().Get("Refresh"); refresh != "0; url=/login?next=%2Fterminal" {
			t.Errorf("a link from elsewhere gave %q", refresh)
		}
		f.header = http.Header{}
		f.enrol(adminv1.UserSpec{})
		for next, want := range map[string]string{
			terminal: terminal, "": "/", "//other.example": "/", `/\other.example`: "/", `/a/../\other.example`: "/", "https://other.example": "/", "/\t/other.example": "/",
		} {
			if have := f.expect(f.send("GET", "/login?next="+url.QueryEscape(next), ""), 303).Header().Get("Location"); have != want {
				t.Errorf("%q leads to %q", next, have)
			}
		}
	})
}

func TestTheAccountPageTellsWhatIsWrong(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.header.Set("User-Agent", "Mozilla/5.0 (Macintosh; Intel Mac OS X 14.7; rv:140.0) Gecko/20100101 Firefox/140.0")
		f.enrol(adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "a", ClusterRole: "veiw", ClusterWide: true}, {Name: "ab", ClusterRole: "edit", ClusterWide: true}}})
		users := f.Admin.Users(logintest.Directory)
		user, err := users.Get(t.Context(), "alice", metav1.GetOptions{})
		logintest.Must(t, err)
		user.Status.Conditions = []metav1.Condition{{
			Type: adminv1.ConditionGrantsResolved, Status: metav1.ConditionFalse, Message: "grant a: ClusterRole veiw does not exist; Group web does not exist",
		}}
		_, err = users.Update(t.Context(), user, metav1.UpdateOptions{})
		logintest.Must(t, err)
		f.expect(f.send("GET", "/", ""), 200, `veiw</bdi><small class="fault">Does not work: <bdi>ClusterRole veiw does not exist`, "edit</bdi></th>",
			"Group web does not exist.", "Firefox on macOS from 192.0.2.1", `export KUBECONFIG="$HOME/Downloads/alice.kubeconfig"`)
	})
}
