package login

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const cannot = "cannot sign in here"

func verified(subject, email string) claims {
	return claims{"sub": subject, "email": email, "email_verified": true}
}

func (w *world) strangersMakeNoObject(t *testing.T) {
	p := declare(t, "unvisited", `[{name: a, provider: sso, email: unvisited@example.com}]`)
	link := w.link(p.invite())
	count := func() int {
		secrets, err := cluster.Kube.CoreV1().Secrets(directory).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		users, err := cluster.Roster.AdminV1().Users(directory).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		return len(secrets.Items) + len(users.Items)
	}
	before, v := count(), w.visitor(t, verified("stranger", "stranger@example.com"))
	if v.get("/login").sees("Continue with GitHub", "passkey"); strings.Contains(v.page, `type="password"`) || strings.Contains(v.page, "with ci") {
		t.Errorf("the page offers too much:\n%s", v.page)
	}
	v.signInAt("sso").sees(cannot)
	v.signInAt("ci").sees("no such provider")
	v.post("/login", "user", "unvisited", "password", password).sees("does not use passwords")
	v.get(link).sees("Create a passkey")
	key := newPasskey(t, w.site)
	key.create(v.post("/passkeys/invite-options", "token", tokenOf(link)).page)
	key.signIn(v).sees("does not sign in here")
	v.post("/terminal?challenge=" + strings.Repeat("a", 43)).sees("Nothing was done")
	w.exchange(t, "unvisited", w.ci.sign(gitHubJob, claims{"aud": w.url}), http.StatusUnauthorized)
	if after := count(); after > before {
		t.Errorf("%d objects became %d", before, after)
	}
}

func (w *world) declaredEmail(t *testing.T) {
	lena := declare(t, "lena", `[{name: work, provider: sso, email: lena.k@example.com}]`)
	cluster.PatchUser(t, directory, "lena", `{"spec":{"email":"profile@example.com"}}`)
	for _, as := range []claims{
		verified("x", "profile@example.com"), verified("x", "lena.\u212a@example.com"),
		{"sub": "x", "email": "lena.k@example.com"}, {"sub": "x", "email": "lena.k@example.com", "email_verified": false},
	} {
		w.visitor(t, as).signInAt("sso").sees(cannot).isSignedOut()
	}
	w.visitor(t, claims{"id": 7, "emails": []claims{{"email": "lena.k@example.com", "verified": true}}}).signInAt("github").sees(cannot)

	first := w.visitor(t, verified("first", "Lena.K@example.com")).signInAt("sso").is("lena")
	works(t, first.token(), "lena")
	first.post("/passkeys/options").sees("cannot add a passkey")
	successor := w.visitor(t, verified("successor", "lena.k@example.com"))
	successor.signInAt("sso").sees(cannot)
	w.audited(t, `user="lena"`, "EmailTiedToAnother")

	// An invite alone keeps the tie, and keeps nobody out.
	lena.invite()
	successor.signInAt("sso").sees(cannot)
	first.get("/").is("lena")

	// A reset frees the email for whoever has the link.
	lena.invite("--reset")
	link := w.link(lena.invite())
	first.isSignedOut()
	first.signInAt("sso").sees(cannot)
	successor.post(link, "provider", "sso").is("lena").sees("Managed by an administrator")
	first.signInAt("sso").sees(cannot)
}

func (w *world) subjectsAndClaims(t *testing.T) {
	declare(t, "octo", `[{name: code, provider: github, subject: "583231"}, {name: mail, provider: github, email: octo@example.com},
		{name: office, provider: sso, claims: {tid: t, oid: o}}, {name: claimed, provider: sso, claims: {email: claimed@example.com}}]`)
	w.visitor(t, claims{"id": 583231, "login": "octocat"}).signInAt("github").is("octo")
	w.visitor(t, claims{"id": 2, "login": "583231", "emails": []claims{{"email": "octo@example.com"}}}).signInAt("github").sees(cannot)
	w.visitor(t, claims{"id": 3, "emails": []claims{{"email": "octo@example.com", "verified": true}}}).signInAt("github").is("octo")
	w.visitor(t, claims{"sub": "pairwise", "tid": "t", "oid": "o"}).signInAt("sso").is("octo")
	for _, as := range []claims{{"sub": "583231"}, {"sub": "s", "tid": "other", "oid": "o"}, {"sub": "s", "oid": "o"}, {"sub": "s", "email": "claimed@example.com"}} {
		w.visitor(t, as).signInAt("sso").sees(cannot)
	}
	cluster.PatchUser(t, directory, "octo", `{"spec":{"isActive":false}}`)
	w.visitor(t, claims{"id": 583231}).signInAt("github").sees(cannot)
}

func (w *world) twoUsers(t *testing.T) {
	declare(t, "twin-a", `[{name: a, provider: sso, email: twin@example.com}]`)
	declare(t, "twin-b", `[{name: a, provider: sso, subject: twin}]`)
	for range 2 {
		w.visitor(t, verified("twin", "twin@example.com")).signInAt("sso").sees(cannot).isSignedOut()
	}
	w.audited(t, "AmbiguousIdentity", "twin-a twin-b")
}

func (w *world) badReturn(t *testing.T) {
	declare(t, "returner", `[{name: a, provider: sso, subject: returner}]`)
	for _, spoilt := range []claims{{"nonce": "another"}, {"aud": "another"}, {"azp": "another"}, {"iss": w.flaky.url}, {"exp": 1}} {
		spoilt["sub"] = "returner"
		w.visitor(t, spoilt).signInAt("sso").sees("did not confirm").isSignedOut()
	}

	// This browser stops short of the service, on its way back.
	v := w.visitor(t, claims{"sub": "returner"})
	var back string
	v.http.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		back = r.URL.String()
		return http.ErrUseLastResponse
	}
	v.signInAt("sso").http.CheckRedirect = nil
	w.visitor(t, nil).get(back).sees("began in another browser").isSignedOut()
	v.get(strings.Replace(back, "/callback/sso", "/callback/flaky", 1)).sees("start again")
	copied := w.visitor(t, nil)
	copied.http.Jar.SetCookies(v.at, v.http.Jar.Cookies(v.at))
	v.get(back).is("returner")
	copied.get(back).sees("did not confirm").isSignedOut()
}

func (w *world) linking(t *testing.T) {
	declare(t, "taken", `[{name: a, provider: github, subject: "41"}]`)
	p := newPerson(t, "linker")
	link := w.link(p.invite())
	w.visitor(t, claims{"id": 41}).post(link, "provider", "github").sees("already signs in to another account")
	as := claims{"id": 42, "login": "link<er>"}
	w.visitor(t, as).post(link, "provider", "github").is("linker").sees("Your account is ready", "GitHub: link<er>")
	w.visitor(t, claims{"id": 43}).post(link, "provider", "github").sees("does not work any more")
	w.visitor(t, as).post(w.link(newPerson(t, "second-linker").invite()), "provider", "github").sees("already signs in to another account")

	v := w.visitor(t, as).signInAt("github").is("linker")
	v.post("/ways/remove", "id", "link/github").sees("only way to sign in")
	token := v.token()
	p.invite("--reset")
	v.signInAt("github").sees(cannot)
	dies(t, token, "linker")
}

func (w *world) providerDown(t *testing.T) {
	declare(t, "stranded", `[{name: a, provider: flaky, subject: stranded}, {name: b, provider: sso, subject: stranded}]`)
	as := claims{"sub": "stranded"}
	before := w.visitor(t, as).signInAt("flaky").is("stranded")
	w.flaky.down.Store(true)
	for range 2 {
		works(t, before.token(), "stranded")
	}
	w.visitor(t, as).signInAt("flaky").isSignedOut()
	w.visitor(t, as).signInAt("sso").is("stranded")

	// Nor does it stop a replica from starting.
	fresh := newSite(t).start(t, w.providers)
	fresh.visitor(t, as).signInAt("flaky").sees("Flaky cannot be reached", "Continue with sso")
	before.get("/").is("stranded")
	w.flaky.down.Store(false)
	fresh.visitor(t, as).signInAt("flaky").is("stranded")
}

func (w *world) identityGoes(t *testing.T) {
	declare(t, "mover", `[{name: old, provider: sso, subject: mover}, {name: new, provider: github, subject: "51"}]`)
	old, kept := w.visitor(t, claims{"sub": "mover"}).signInAt("sso"), w.visitor(t, claims{"id": 51}).signInAt("github")
	oldToken, keptToken := old.token(), kept.token()
	cluster.PatchUser(t, directory, "mover", `{"spec":{"identities":[{"name":"new","provider":"github","subject":"51"}]}}`)
	dies(t, oldToken, "mover")
	old.isSignedOut()
	works(t, keptToken, "mover")
}

func (w *world) providerGoes(t *testing.T) {
	declare(t, "orphan", `[{name: a, provider: sso, subject: orphan}, {name: b, provider: github, subject: "61"}]`)
	gone, kept := w.visitor(t, claims{"sub": "orphan"}).signInAt("sso"), w.visitor(t, claims{"id": 61}).signInAt("github")
	id := gone.find(`<code>(\w{12})</code>`)
	w.replicas[0] = startReplica(t, "--url="+w.url, providers(t, [3]string{"github", "GitHub", w.github.url}))
	w.audited(t, "no longer holds", id)
	gone.isSignedOut()
	kept.get("/").is("orphan")
	user, err := cluster.Roster.AdminV1().Users(directory).Get(t.Context(), "orphan", metav1.GetOptions{})
	if err != nil || user.Generation != 1 {
		t.Errorf("signing in changed the User: %+v, %v", user, err)
	}
}
