package clusters

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
)

const (
	allowed = http.StatusOK
	refused = http.StatusForbidden
	dead    = http.StatusUnauthorized
)

func in(groups ...string) (memberships []adminv1.Membership) {
	for _, name := range groups {
		memberships = append(memberships, adminv1.Membership{Name: name})
	}
	return memberships
}

func TestACopyHasThatClustersAccessAndNothingElse(t *testing.T) {
	t.Parallel()
	web, shop := everywhere(t, "web"), everywhere(t, "shop")
	hub.CreateGroup(t, dir, "web-hub", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", shop)}})
	hub.CreateGroup(t, dir, "web-all", adminv1.GroupSpec{
		RemoteGrants: remote("view", shop, "*"), ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:web"}},
	})
	end := &metav1.Time{Time: time.Now().Add(24 * time.Hour).Truncate(time.Second)}
	hire(t, "lina", adminv1.UserSpec{
		Nickname: "Lena", Email: "lena@example.com", ExpiresAt: end, Groups: in("web-hub", "web-all"),
		Identities:   []adminv1.Identity{{Name: "work", Provider: "google", Email: "lena@example.com"}},
		RemoteGrants: remote("edit", web, "east", "nowhere"),
	})
	hire(t, "boss", adminv1.UserSpec{IsAdmin: true, Groups: in("web-hub")})

	s := signIn(t, "lina")
	inEast, inWest := east.tokenFor(t, s), west.tokenFor(t, s)
	east.waitGets(t, inEast, web, allowed)
	east.waitGets(t, inEast, shop, allowed)
	west.waitGets(t, inWest, shop, allowed)
	west.gets(t, inWest, web, refused)
	hub.gets(t, hub.Mint(t, dir, "lina"), web, refused)
	// A member's token is good there alone.
	hub.gets(t, inEast, shop, dead)
	west.gets(t, inEast, shop, dead)

	have := east.user(t, "lina").Spec
	want := adminv1.UserSpec{
		IsActive: ptr.To(true), ExpiresAt: end, Groups: []adminv1.Membership{{Name: "web-all", ExpiresAt: end}}, Grants: []adminv1.Grant{harness.Grant("edit", web)},
		CopyOf: &adminv1.Original{Hub: have.CopyOf.Hub, UID: hub.user(t, "lina").UID, AccountUID: s.AccountUID},
	}
	if !equality.Semantic.DeepEqual(have, want) {
		t.Errorf("the copy is %+v, want %+v", have, want)
	}
	if groups := east.Run(t, "get", "rgroup", "-n", dir, "-o", "yaml"); strings.Contains(groups, "web-hub") || strings.Contains(groups, "oidc:web") || east.user(t, "boss") != nil {
		t.Errorf("east has what is only the hub's:\n%s", groups)
	}
	if copied, err := (session.Store{Core: east.Kube.CoreV1()}).Get(t.Context(), dir, s.ID); err != nil || copied.RefreshHash != nil {
		t.Errorf("the session's copy must have nothing to sign in with: %+v, %v", copied, err)
	}
	if missing := hub.WaitCondition(t, dir, "lina", adminv1.ConditionGrantsResolved, adminv1.ReasonClusterMissing); !strings.Contains(missing.Message, "nowhere") {
		t.Error(missing.Message)
	}
}

func TestAPatternPassesOverTheMembersOwnProtectedNamespaces(t *testing.T) {
	t.Parallel()
	open := east.Namespace(t, "open", nil)
	hire(t, "wide", adminv1.UserSpec{RemoteGrants: append(remote("view", "*", "east"), remote("no-such-role", open, "east")...)})
	token := east.tokenFor(t, signIn(t, "wide"))
	east.waitGets(t, token, open, allowed)
	for _, namespace := range []string{"kube-system", dir, adminv1.SystemNamespace} {
		east.gets(t, token, namespace, refused)
	}
	waitMember(t, "east", "", "User/wide: RoleMissing")
}

func TestOnlyAdministratorsReachAMember(t *testing.T) {
	t.Parallel()
	guarded := everywhere(t, "guarded")
	hire(t, "gil", adminv1.UserSpec{RemoteGrants: remote("view", guarded, "east", "west")})
	for _, c := range []*cluster{hub, east} {
		c.Apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all-of-roster}, rules: [{apiGroups: [admin.kuberoster.io], resources: ["*"], verbs: ["*"]}]}`)
		c.Run(t, "create", "clusterrolebinding", "desk", "--clusterrole=all-of-roster", "--user=desk")
		harness.Eventually(t, func() error { _, err := c.Kubectl(t.Context(), "", "get", "ruser", "-A", "--as=desk"); return err })
	}
	patch := func(op string) []string {
		return []string{"patch", "ruser", "gil", "-n", dir, "--as=desk", "--type=json", "-p", "[" + op + "]"}
	}
	hub.refuses(t, "", "spec.remoteGrants needs", patch(`{"op":"add","path":"/spec/remoteGrants/0/clusters/-","value":"*"}`)...)
	hub.refuses(t, "", "spec.remoteGrants needs", patch(`{"op":"replace","path":"/spec/remoteGrants/0/clusterRole","value":"admin"}`)...)
	east.refuses(t, "", "spec.copyOf needs", patch(`{"op":"remove","path":"/spec/copyOf"}`)...)
	east.refuses(t, "", "spec.copyOf needs", patch(`{"op":"replace","path":"/spec/copyOf/uid","value":"other"}`)...)
	hub.refuses(t, `{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: t, namespace: guarded}, spec: {remoteGrants: [{name: a, clusterRole: view, clusterWide: true, clusters: [east]}]}}`,
		"only in the directory", "create", "-f", "-")
	declared := `{apiVersion: admin.kuberoster.io/v1, kind: MemberCluster, metadata: {name: mine, namespace: %s}, spec: {server: "` + east.link.url() + `"}}`
	hub.refuses(t, fmt.Sprintf(declared, adminv1.SystemNamespace), "writing a MemberCluster needs", "create", "-f", "-", "--as=desk")
	hub.refuses(t, fmt.Sprintf(declared, guarded), "only in the namespace roster-system", "create", "-f", "-")
	hub.refuses(t, "", "writing a MemberCluster needs", "delete", "rcluster", "east", "-n", adminv1.SystemNamespace, "--as=desk")
	hub.refuses(t, "", "writing a MemberCluster needs", "patch", "rcluster", "east", "-n", adminv1.SystemNamespace, "--as=desk", "--type=merge", "-p", `{"spec":{"tlsServerName":"localhost"}}`)

	// Taking away needs no bind.
	s := signIn(t, "gil")
	inEast, inWest := east.tokenFor(t, s), west.tokenFor(t, s)
	west.waitGets(t, inWest, guarded, allowed)
	hub.Run(t, patch(`{"op":"remove","path":"/spec/remoteGrants/0/clusters/1"}`)...)
	west.waitGets(t, inWest, guarded, refused, dead)
	east.waitGets(t, inEast, guarded, allowed)
	hub.Run(t, patch(`{"op":"remove","path":"/spec/remoteGrants"}`)...)
	east.waitGets(t, inEast, guarded, refused, dead)
}

func TestAMembersOwnUsersAndGroupsStayItsOwn(t *testing.T) {
	t.Parallel()
	ours, theirs := everywhere(t, "ours"), everywhere(t, "theirs")
	east.CreateGroup(t, dir, "ops", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", theirs)}})
	local := east.Onboard(t, dir, "omar", adminv1.UserSpec{Groups: in("ops", "devs")})
	before := east.user(t, "omar")
	for _, name := range []string{"ops", "devs"} {
		hub.CreateGroup(t, dir, name, adminv1.GroupSpec{RemoteGrants: remote("view", ours, "east")})
	}
	hire(t, "omar", adminv1.UserSpec{Groups: in("devs")})
	hire(t, "pia", adminv1.UserSpec{Groups: in("ops", "devs")})
	waitMember(t, "east", "", "User/omar: the member has its own", "Group/ops: the member has its own")

	pia := east.tokenFor(t, signIn(t, "pia"))
	east.waitGets(t, pia, ours, allowed)
	east.gets(t, pia, theirs, refused)
	east.gets(t, local, ours, refused)
	if _, err := east.mint(t, signIn(t, "omar")); !errors.Is(err, member.ErrNoCopy) {
		t.Errorf("the hub's Omar must get no token of the member's: %v", err)
	}
	hub.PatchUser(t, dir, "omar", `{"spec":{"isActive":false}}`)
	confirmUser(t, "omar")
	if east.gets(t, local, theirs, allowed); east.user(t, "omar").Generation != before.Generation {
		t.Error("the member's own User was changed")
	}

	// The member's controller keeps the rule by itself. This cluster has no hub, so nothing undoes the membership.
	hub.CreateGroup(t, dir, "local", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", theirs)}})
	copied := hub.Onboard(t, dir, "copied", adminv1.UserSpec{CopyOf: &adminv1.Original{Hub: "elsewhere"}, Groups: in("local")})
	hub.WaitCondition(t, dir, "copied", adminv1.ConditionGrantsResolved, adminv1.ReasonGroupMissing)
	hub.gets(t, copied, theirs, refused)
}

func TestASuspensionOnAMemberStaysAndOtherEditsAreUndone(t *testing.T) {
	t.Parallel()
	kept := everywhere(t, "kept")
	hire(t, "sam", adminv1.UserSpec{RemoteGrants: remote("view", kept, "east")})
	original := east.user(t, "sam")
	east.PatchUser(t, dir, "sam", `{"spec":{"isAdmin":true,"nickname":"x","grants":null,"kubeconfigSecret":{"name":"sam"}}}`)
	east.waitUser(t, "sam", func(user *adminv1.User) bool { return equality.Semantic.DeepEqual(user.Spec, original.Spec) })

	east.PatchUser(t, dir, "sam", `{"spec":{"isActive":false}}`)
	waitMember(t, "east", "", "User/sam: it is suspended on the member")
	// The hub would bring a deleted copy back, active. The member's own Users are still the help desk's to delete.
	desk := east.helpDesk(t, "sams-desk")
	east.refuses(t, "", "is a copy", "delete", "ruser", "sam", "-n", dir, desk)
	east.CreateUser(t, dir, "sams-colleague", adminv1.UserSpec{IsActive: ptr.To(false)})
	east.Run(t, "delete", "ruser", "sams-colleague", "-n", dir, desk)
	suspended := func(grants int) func(*adminv1.User) bool {
		return func(user *adminv1.User) bool {
			if user == nil || user.UID != original.UID || *user.Spec.IsActive {
				t.Fatalf("the member's suspension is lost: %+v", user)
			}
			return len(user.Spec.Grants) == grants
		}
	}
	hub.DeleteUser(t, dir, "sam")
	east.waitUser(t, "sam", suspended(0))
	hire(t, "sam", adminv1.UserSpec{RemoteGrants: remote("view", kept, "east")})
	east.waitUser(t, "sam", suspended(1))
	s := signIn(t, "sam")
	if _, err := east.mint(t, s); !errors.Is(err, member.ErrNoCopy) {
		t.Errorf("a token for one who is suspended there: %v", err)
	}
	east.expect(t, 0, words("resume sam"))
	east.waitGets(t, east.tokenFor(t, s), kept, allowed)
}

func TestACopyIsChangedOnlyOnTheHub(t *testing.T) {
	t.Parallel()
	fixed := everywhere(t, "fixed")
	hub.CreateGroup(t, dir, "fitters", adminv1.GroupSpec{RemoteGrants: remote("view", fixed, "east")})
	hire(t, "fay", adminv1.UserSpec{Groups: in("fitters"), RemoteGrants: remote("edit", fixed, "east")})
	copied := east.user(t, "fay")
	for _, command := range []string{
		"ungrant fay edit", "group remove fitters fay", "group ungrant fitters view", "set fay --expires 1h", "grant fay more --cluster-role view --in default",
	} {
		east.expect(t, 1, words(command), "on the hub", string(copied.Spec.CopyOf.Hub))
	}
	for _, object := range []string{"ruser/fay", "rgroup/fitters"} {
		east.refuses(t, "", "spec.copyOf cannot be removed", "patch", object, "-n", dir, "--type=merge", "-p", `{"spec":{"copyOf":null}}`)
	}
	east.refuses(t, "", "spec.copyOf cannot be removed", "patch", "ruser/fay", "-n", dir, "--type=merge", "-p", `{"spec":{"copyOf":null,"isActive":false}}`)
	east.refuses(t, "", "is a copy", "delete", "ruser", "fay", "-n", dir, east.helpDesk(t, "fays-desk"))
	if now := east.user(t, "fay"); now.UID != copied.UID || now.Generation != copied.Generation {
		t.Errorf("the copy was changed: %+v", now)
	}

	// An administrator may delete it, and so lift a suspension.
	east.expect(t, 0, words("suspend fay"))
	east.DeleteUser(t, dir, "fay")
	east.waitUser(t, "fay", func(user *adminv1.User) bool { return user != nil && *user.Spec.IsActive })
}

func TestARemoteGrantSaysWhereItGivesMoreOrLess(t *testing.T) {
	t.Parallel()
	hire(t, "wanda", adminv1.UserSpec{})
	const warning = "become a cluster administrator"
	hub.expect(t, 0, words("grant wanda wide --cluster-role edit --cluster-wide --on east --dry-run"), warning)
	hub.expect(t, 0, words("grant wanda system --cluster-role edit --in roster-system --on east --dry-run"), warning)
	if out := hub.expect(t, 0, words("grant wanda narrow --cluster-role view --in * --on east --dry-run")); strings.Contains(out, "Warning") {
		t.Error(out)
	}
	// The command gives the member only a moment.
	harness.Eventually(t, func() error {
		if out := hub.expect(t, 0, words("grant wanda typo --cluster-role edti --in default --on east")); !strings.Contains(out, "in member cluster east: RoleMissing") {
			return errors.New(out)
		}
		return nil
	})
}

func TestEndingOneSessionEndsItsTokensEverywhere(t *testing.T) {
	t.Parallel()
	hire(t, "tess", adminv1.UserSpec{RemoteGrants: remote("view", everywhere(t, "two"), "*")})
	lost, kept := signIn(t, "tess"), signIn(t, "tess")
	tokens := map[*cluster][2]string{east: {east.tokenFor(t, lost), east.tokenFor(t, kept)}, west: {west.tokenFor(t, lost), west.tokenFor(t, kept)}}
	east.waitGets(t, tokens[east][0], "two", allowed)
	must(t, session.Store{Core: hub.Kube.CoreV1()}.Delete(t.Context(), lost))
	confirm(t, member.Deleted("tess", lost.UID()))
	for c := range tokens {
		if _, err := (session.Store{Core: c.Kube.CoreV1()}).Get(t.Context(), dir, lost.ID); !errors.Is(err, session.ErrNotFound) {
			t.Errorf("%s confirmed, and the session's copy is there: %v", c.name, err)
		}
	}
	for c, pair := range tokens {
		c.waitGets(t, pair[0], "two", dead)
		c.gets(t, pair[1], "two", allowed)
	}
}

func TestANewAccountOnTheHubIsANewAccountEverywhere(t *testing.T) {
	t.Parallel()
	hire(t, "rob", adminv1.UserSpec{RemoteGrants: remote("view", everywhere(t, "anew"), "east")})
	s, byHand := signIn(t, "rob"), east.Mint(t, dir, "rob")
	east.waitGets(t, byHand, "anew", allowed)
	hub.expect(t, 0, words("revoke rob --all"))
	confirm(t, member.Deleted("rob", s.AccountUID))
	if _, err := east.mint(t, s); !errors.Is(err, member.ErrNoCopy) {
		t.Errorf("a token for a session of the old account: %v", err)
	}
	hub.WaitReady(t, dir, "rob")
	east.waitGets(t, east.tokenFor(t, signIn(t, "rob")), "anew", allowed)
	east.gets(t, byHand, "anew", dead)
}

func TestAnApprovedRequestArrivesAsAMembershipWithAnEnd(t *testing.T) {
	t.Parallel()
	hub.CreateGroup(t, dir, "askers", adminv1.GroupSpec{})
	hub.CreateGroup(t, dir, "fixers", adminv1.GroupSpec{
		RemoteGrants: remote("view", everywhere(t, "broken"), "west"), Requests: &adminv1.RequestRules{From: []string{"askers"}, MaxDurationSeconds: 3600},
	})
	hire(t, "ada", adminv1.UserSpec{Groups: in("askers")})
	token := west.tokenFor(t, signIn(t, "ada"))
	if west.gets(t, token, "broken", refused); east.user(t, "ada") != nil {
		t.Error("east has one who may ask for nothing there")
	}

	id := words(hub.expect(t, 0, words("request fixers --for 1h --reason INC-1 --user ada -o name")))[0]
	west.waitGets(t, token, "broken", allowed)
	if groups := west.user(t, "ada").Spec.Groups; len(groups) != 1 || groups[0].ExpiresAt == nil || time.Until(groups[0].ExpiresAt.Time) > time.Hour {
		t.Errorf("the memberships are %+v", groups)
	}
	hub.expect(t, 0, words("end "+id))
	west.waitGets(t, token, "broken", refused)
}
