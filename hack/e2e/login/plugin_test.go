package login

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/login/cache"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func TestFromInviteToSuspension(t *testing.T) {
	// Before t.Parallel, no other test's replica can publish its URL.
	r, alice, laptop := startReplica(t), newPerson(t, "alice"), newLaptop(t)
	link, _, _ := strings.Cut(alice.invite(), "\n")
	if !strings.HasPrefix(link, r.url+"/invite/") {
		t.Fatalf("the link is %s", link)
	}
	t.Parallel()
	harness.Eventually(t, func() error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web-0"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}}}
		_, err := cluster.Kube.CoreV1().Pods("alice").Create(t.Context(), pod, metav1.CreateOptions{})
		return err
	})

	laptop.run("", false, "--certificate-authority", "roster", "login", link)
	screen := laptop.atTerminal("roster", "login", link, "--certificate-authority", certFile())
	screen.answerHidden("New password (at least 15 characters): ", "too short")
	screen.answerHidden("New password (at least 15 characters): ", password)
	screen.answerHidden("New password again: ", password)
	if drawn := screen.await("Authenticator key: "); !strings.Contains(drawn, "█▀▀▀▀▀█") {
		t.Errorf("no QR code in:\n%s", drawn)
	}
	alice.seed = strings.ReplaceAll(screen.await("\r\n"), " ", "")
	screen.await("Code from your authenticator: ")
	screen.press("12345\n")
	screen.await("Try again")
	screen.press(alice.code() + "\n")
	screen.finish(true, "Logged in as alice")

	laptop.run("", true, "web-0", "get", "pods")
	laptop.run("", false, "Forbidden", "get", "secrets")
	first := laptop.entry(r, alice)
	if left := time.Until(first.TokenExpires); left < 12*time.Minute || left > 15*time.Minute {
		t.Errorf("the token has %s left", left)
	}

	laptop.ageToken(r, alice)
	var runs sync.WaitGroup
	for range 5 {
		runs.Go(func() {
			if out, err := laptop.kubectl("get", "pods", "-o", "name").CombinedOutput(); err != nil || string(out) != "pod/web-0\n" {
				t.Errorf("want a quiet renewal, have %v:\n%s", err, out)
			}
		})
	}
	runs.Wait()
	second := laptop.entry(r, alice)
	if renewals := strings.Count(r.Log(), `event="Renew"`); renewals != 2 || second.Token == first.Token {
		t.Errorf("%d renewals in all, want 2 and a new token", renewals)
	}

	cluster.PatchUser(t, directory, "alice", `{"spec":{"isActive":false}}`)
	laptop.ageToken(r, alice)
	laptop.failsAtOnce("your session has ended; run: kubectl roster login " + r.url + " --username=alice --certificate-authority=")
	cluster.WaitStatus(t, second.Token, harness.Pods("alice"), http.StatusUnauthorized)
	_, err := r.SignIn(t.Context(), protocol.SignIn{User: "alice", Password: password, Code: alice.unusedCode()})
	refused(t, err, protocol.Denied)

	// On her return the password still works, and nothing from before does.
	cluster.PatchUser(t, directory, "alice", `{"spec":{"isActive":true}}`)
	cluster.WaitReady(t, directory, "alice")
	_, err = r.Token(t.Context(), second.Ticket)
	refused(t, err, protocol.Ended)
	screen = laptop.atTerminal("get", "pods")
	screen.answerHidden("Password: ", password)
	screen.await("Code from your authenticator: ")
	screen.press(alice.unusedCode() + "\n")
	screen.finish(true, "web-0")

	for _, secret := range []string{tokenOf(link), password, alice.seed, second.Ticket, second.Token} {
		if strings.Contains(r.Log()+cluster.Controller.Log(), secret) {
			t.Errorf("a log has %q", secret)
		}
	}
}

func TestInterruptedPrompt(t *testing.T) {
	t.Parallel()
	screen := newLaptop(t).atTerminal("roster", "login", startReplica(t).url, "--username=anyone", "--certificate-authority", certFile())
	screen.awaitHidden("Password: ")
	screen.press("\x03")
	screen.finish(false, "interrupted")
}

func TestPasswdAndLogout(t *testing.T) {
	t.Parallel()
	r, bob, laptop := startReplica(t, "--token-ttl=20m", "--session-ttl=2h"), newPerson(t, "bob"), newLaptop(t)
	elsewhere := bob.enrol(r)
	token, err := r.Token(t.Context(), elsewhere.Ticket)
	must(t, err)
	if time.Until(elsewhere.Expires).Round(10*time.Minute) != 2*time.Hour || (token.ExpiresInSeconds+60)/120 != 10 {
		t.Errorf("the session ends at %s and the token in %d s", elsewhere.Expires, token.ExpiresInSeconds)
	}
	must(t, cluster.Gets(t.Context(), token.Token, harness.Pods("bob"), http.StatusOK)())

	laptop.logIn(r, bob, password)
	laptop.run("not the password\n"+newPassword+"\n"+bob.unusedCode()+"\n", false, "is wrong", "roster", "passwd")
	laptop.run(password+"\r\n"+newPassword+"\r\n"+bob.code(), true, "has changed", "roster", "passwd")
	laptop.run("", true, "No resources", "get", "pods")
	_, err = r.Token(t.Context(), elsewhere.Ticket)
	refused(t, err, protocol.Ended)

	// Logging in again replaces the session that was there.
	replaced := laptop.entry(r, bob)
	laptop.logIn(r, bob, newPassword)
	_, err = r.Token(t.Context(), replaced.Ticket)
	refused(t, err, protocol.Ended)

	laptop.run("", true, `"kind":"ExecCredential"`, "roster", "token")
	last := laptop.entry(r, bob)
	laptop.run("", true, "Logged bob out", "roster", "logout")
	laptop.run("", true, "not logged in", "roster", "logout")
	laptop.failsAtOnce("kubectl roster login")
	for _, dead := range []string{token.Token, last.Token} {
		cluster.WaitStatus(t, dead, harness.Pods("bob"), http.StatusUnauthorized)
	}
}

func TestRevokedWhileATokenIsCached(t *testing.T) {
	t.Parallel()
	r, p, laptop := startReplica(t), newPerson(t, "revoked"), newLaptop(t)
	elsewhere := p.enrol(r)
	laptop.logIn(r, p, password)
	laptop.run("", true, "No resources", "get", "pods")
	cached := laptop.entry(r, p)
	_, err := r.ChangePassword(t.Context(), elsewhere.Ticket, protocol.PasswordChange{Password: password, Code: p.unusedCode(), NewPassword: newPassword})
	must(t, err)
	cluster.WaitStatus(t, cached.Token, harness.Pods(p.name), http.StatusUnauthorized)
	laptop.failsAtOnce("your session has ended; run: kubectl roster login")

	// Logging in drops a dead token that nothing has noticed yet.
	must(t, laptop.cache(r, p).Update(t.Context(), func(entry *cache.Entry) error {
		*entry = cached
		return nil
	}))
	laptop.logIn(r, p, newPassword)
	laptop.run("", true, "No resources", "get", "pods")
}

func TestReset(t *testing.T) {
	t.Parallel()
	r, carol := startReplica(t), newPerson(t, "carol")
	old := carol.enrol(r)
	token := r.mint(t, old)
	if out, err := cluster.Kubectl(t.Context(), "", "roster", "invite", "carol"); err == nil || !strings.Contains(out, "--reset") {
		t.Fatalf("invited twice: %s", out)
	}
	must(t, cluster.Gets(t.Context(), r.mint(t, old), harness.Pods("carol"), http.StatusOK)())

	printed := carol.invite("--reset")
	cluster.WaitStatus(t, token, harness.Pods("carol"), http.StatusUnauthorized)
	_, err := r.SignIn(t.Context(), protocol.SignIn{User: "carol", Password: password, Code: carol.unusedCode()})
	refused(t, err, protocol.Denied)
	again, err := r.Accept(t.Context(), carol.acceptance(printed))
	must(t, err)
	must(t, cluster.Gets(t.Context(), r.mint(t, again), harness.Pods("carol"), http.StatusOK)())
}

func TestDeclaredPasswordAndLongestName(t *testing.T) {
	t.Parallel()
	r, laptop := startReplica(t, "--require-totp=false"), newLaptop(t)
	cluster.Run(t, "create", "secret", "generic", "-n", directory, "declared", "--from-literal=password="+password+"\n")
	p := newPersonWith(t, strings.Repeat("d", 253), adminv1.UserSpec{
		Password: &adminv1.Password{SecretKeyRef: adminv1.SecretKeyRef{Name: "declared", Key: "password"}},
		Grants:   []adminv1.Grant{harness.Grant("view", cluster.Namespace(t, "declared", nil))},
	})
	laptop.run(r.url+"\n"+p.name+"\n"+password, true, "Logged in", "roster", "login", "--certificate-authority", certFile())
	laptop.run("", true, "No resources found in declared", "get", "pods")
	laptop.run(password+"\n"+newPassword+"\n", false, "an administrator manages", "roster", "passwd")

	cluster.Run(t, "patch", "secret", "-n", directory, "declared", "-p", `{"stringData":{"password":"`+newPassword+`"}}`)
	laptop.ageToken(r, p)
	laptop.failsAtOnce("your session has ended")
	laptop.run(newPassword+"\n", true, "Logged in", "roster", "login", r.link(p.invite()), "--certificate-authority", certFile())
}
