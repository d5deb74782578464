package clusters

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
)

func expectUnconfirmed(t *testing.T, change member.Change, names string) {
	t.Helper()
	harness.Eventually(t, func() error {
		lags, err := member.Unconfirmed(t.Context(), hub.Kube, hub.Roster, 0, change)
		var have []string
		for _, lag := range lags {
			have = append(have, lag.Name)
		}
		if err == nil && strings.Join(have, " ") != names {
			return fmt.Errorf("want %q to be unconfirmed, have %+v", names, lags)
		}
		return err
	})
}

func TestOnlyWhatHasHappenedIsConfirmed(t *testing.T) {
	down := everywhere(t, "down")
	hire(t, "leaver", adminv1.UserSpec{RemoteGrants: remote("view", down, "*")})
	hire(t, "local-only", adminv1.UserSpec{})
	hire(t, "mover", adminv1.UserSpec{RemoteGrants: append(remote("view", down, "east"), remote("edit", "default", "east")...)})
	s := signIn(t, "leaver")
	inEast, inWest, mover := east.tokenFor(t, s), west.tokenFor(t, s), east.Mint(t, dir, "mover")
	west.waitGets(t, inWest, down, allowed)
	east.waitGets(t, mover, down, allowed)

	mend, restart := west.cutLink(t), east.killController(t)
	hub.Run(t, "patch", "ruser", "mover", "-n", dir, "--type=json", "-p", `[{"op":"remove","path":"/spec/remoteGrants/0"}]`)
	for _, name := range []string{"leaver", "local-only"} {
		hub.PatchUser(t, dir, name, `{"spec":{"isActive":false}}`)
	}
	// The hub ends a leaver's account itself. To take away one role needs the member's controller.
	expectUnconfirmed(t, member.UserChanged(hub.user(t, "leaver")), "west")
	east.WaitNoServiceAccount(t, dir, "leaver")
	expectUnconfirmed(t, member.UserChanged(hub.user(t, "mover")), "east")
	expectUnconfirmed(t, member.UserChanged(hub.user(t, "local-only")), "")
	waitMember(t, "west", adminv1.ReasonUnreachable)
	hub.expect(t, 0, words("cluster list"), "west: Unreachable", "east: Behind", "pending for")
	if reachable := metric(t, `roster_member_reachable{member="west"}`); reachable != 0 || metric(t, `roster_member_behind_seconds{member="east"}`) == 0 {
		t.Error("the metrics do not show the trouble")
	}
	if left := metric(t, `roster_member_credential_seconds{member="west"}`); left <= 0 || left > 24*3600 {
		t.Errorf("west caps tokens at a day, and the metric gives the hub's %v s", left)
	}

	// The suspension is over before west hears of it.
	hub.expect(t, 0, words("resume leaver --wait=false"))
	mend()
	restart()
	confirmUser(t, "mover")
	east.gets(t, mover, down, refused)
	confirmUser(t, "leaver")
	west.waitGets(t, inWest, down, refused, dead)
	east.waitGets(t, inEast, down, refused, dead)
	west.waitUser(t, "leaver", func(user *adminv1.User) bool { return user != nil && user.Spec.CopyOf.AccountUID != s.AccountUID })
}

// metric reads one of the hub's.
func metric(t testing.TB, series string) float64 {
	t.Helper()
	response, err := http.Get("http://" + hub.metrics + "/metrics")
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindSubmatch(page)
	if match == nil {
		t.Fatalf("there is no metric %s", series)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	must(t, err)
	return value
}

// declare stores a member without "cluster add", which would refuse it.
func declare(t testing.TB, credential *member.Credential) {
	t.Helper()
	clusters := hub.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace)
	_, err := clusters.Create(t.Context(), credential.MemberCluster(), metav1.CreateOptions{})
	must(t, err)
	must(t, credential.Save(t.Context(), hub.Kube.CoreV1()))
	t.Cleanup(func() {
		if out, code := hub.roster(context.Background(), "cluster", "remove", credential.Name, "--abandon"); code != 0 {
			t.Error(out)
		}
	})
}

// like returns a new credential with the same contents as a member's.
func like(t testing.TB, c *cluster, name string) *member.Credential {
	t.Helper()
	is, err := member.Load(t.Context(), hub.Kube.CoreV1(), c.name)
	must(t, err)
	return &member.Credential{Name: name, Cluster: is.Cluster, Hub: is.Hub, Directory: is.Directory, Account: is.Account, Token: is.Token, Issued: is.Issued, Expires: is.Expires}
}

func TestABrokenMemberDelaysNoOtherAndCannotExhaustTheHub(t *testing.T) {
	repeat := func(w http.ResponseWriter, head, piece string) {
		w.Header().Set("Content-Type", "application/json")
		for _, err := io.WriteString(w, head); err == nil; {
			_, err = io.WriteString(w, piece)
		}
	}
	members := map[string]struct {
		handler http.HandlerFunc
		says    string
	}{
		"hangs": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, ""},
		"junk":  {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome to nginx") }, "not that of an API server"},
		"echoes": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"\u001b[2J%s"}`, r.Header.Get("Authorization"))
		}, "Bearer [token]"},
		"endless": {func(w http.ResponseWriter, _ *http.Request) { repeat(w, `{"items":[`, strings.Repeat("{},", 1000)) }, "too large"},
		"pages": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"metadata":{"continue":"more"},"items":[]}`)
		}, "more Users, Groups and sessions"},
	}
	before := metric(t, "process_resident_memory_bytes")
	const token = "the.hubs.token"
	for name, m := range members {
		server := httptest.NewUnstartedServer(m.handler)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		credential := like(t, east, name)
		credential.Token, credential.Cluster.Server = token, server.URL
		credential.Cluster.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		declare(t, credential)
	}

	hub.CreateUser(t, dir, "unhindered", adminv1.UserSpec{RemoteGrants: remote("view", "default", "*")})
	east.WaitReady(t, dir, "unhindered")
	inEast := east.Mint(t, dir, "unhindered")
	east.waitGets(t, inEast, "default", allowed)
	hub.PatchUser(t, dir, "unhindered", `{"spec":{"isActive":false}}`)
	east.waitGets(t, inEast, "default", refused, dead)
	expectUnconfirmed(t, member.UserChanged(hub.user(t, "unhindered")), "echoes endless hangs junk pages")
	for name, m := range members {
		waitMember(t, name, adminv1.ReasonUnreachable, m.says)
	}
	if said := hub.Controller.Log() + hub.expect(t, 0, words("cluster list")); strings.Contains(said, token) || strings.Contains(said, "\x1b") {
		t.Error("a member's text got through unquoted")
	}
	if grown := metric(t, "process_resident_memory_bytes") - before; grown > 100<<20 {
		t.Errorf("the hub grew by %.0f MiB", grown/(1<<20))
	}
}

func TestTemporaryAccessEndsWithTheHubDown(t *testing.T) {
	brief := everywhere(t, "brief")
	hire(t, "temp", adminv1.UserSpec{RemoteGrants: remote("edit", "default", "east")})
	token := east.tokenFor(t, signIn(t, "temp"))
	// A slow machine may need more time for the grant to arrive before it ends.
	var end time.Time
	for length, arrived := 3*time.Second, false; !arrived; length *= 2 {
		end = time.Now().Add(length).Truncate(time.Second)
		hub.PatchUser(t, dir, "temp", fmt.Sprintf(`{"spec":{"remoteGrants":[{"name":"edit","clusterRole":"edit","namespaces":["default"],"clusters":["east"]},
			{"name":"brief","clusterRole":"view","namespaces":[%q],"clusters":["east"],"expiresAt":%q}]}}`, brief, end.UTC().Format(time.RFC3339)))
		for !arrived && time.Until(end) > time.Second {
			arrived = east.Gets(t.Context(), token, harness.Pods(brief), allowed)() == nil
			time.Sleep(20 * time.Millisecond)
		}
	}
	hub.killController(t)
	east.cutLink(t)
	if east.waitGets(t, token, brief, refused); time.Now().Before(end) {
		t.Error("the access ended early")
	}
	east.gets(t, token, "default", allowed)

	hub.PatchUser(t, dir, "temp", `{"spec":{"isActive":false}}`)
	expectUnconfirmed(t, member.UserChanged(hub.user(t, "temp")), "east west")
	if out := hub.expect(t, 0, words("cluster list")); strings.Contains(out, "Ready") {
		t.Errorf("with no controller on the hub:\n%s", out)
	}
}

func TestAStoppedHubControllerConfirmsNothing(t *testing.T) {
	hire(t, "gone", adminv1.UserSpec{RemoteGrants: remote("view", "default", "east")})
	hire(t, "stays", adminv1.UserSpec{RemoteGrants: remote("view", "default", "east")})
	hub.CreateGroup(t, dir, "disbanded", adminv1.GroupSpec{RemoteGrants: remote("view", "default", "east")})
	hub.CreateGroup(t, dir, "hopefuls", adminv1.GroupSpec{})
	hub.CreateGroup(t, dir, "borrowed", adminv1.GroupSpec{
		RemoteGrants: remote("view", "default", "east"), Requests: &adminv1.RequestRules{From: []string{"hopefuls"}, MaxDurationSeconds: 3600},
	})
	hire(t, "dis", adminv1.UserSpec{Groups: in("disbanded")})
	hire(t, "bo", adminv1.UserSpec{Groups: in("hopefuls")})
	request := words(hub.expect(t, 0, words("request borrowed --for 1h --reason INC-3 --user bo -o name")))[0]
	east.waitUser(t, "bo", func(user *adminv1.User) bool { return user != nil && len(user.Spec.Groups) == 1 })
	desk := hub.helpDesk(t, "hubs-desk")
	harness.Eventually(t, func() error {
		if out := hub.expect(t, 0, words("cluster list")); strings.Count(out, " Ready ") != 2 {
			return errors.New(out)
		}
		return nil
	})
	hub.killController(t)
	hub.Run(t, "delete", "ruser", "gone", "-n", dir, desk)
	if out := hub.expect(t, 0, words("cluster list")); strings.Contains(out, "Ready") {
		t.Errorf("east still has a deleted User:\n%s", out)
	}
	hub.Run(t, "delete", "-n", dir, "rgroup/disbanded", "serviceaccount/stays")
	hub.expect(t, 0, words("end "+request+" --wait=false"))
	for _, name := range words("dis stays bo") {
		hub.expect(t, 0, words("access "+name), "not confirmed by east")
	}
	hub.expect(t, 1, words("suspend stays --timeout=1s "+desk), "east has not confirmed")
}
