package clusters

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
)

func TestAddSaysWhatIsWrongAndWritesNothing(t *testing.T) {
	t.Parallel()
	config, err := east.ConfigFor(t.Context(), adminv1.SystemNamespace, "roster-login")
	must(t, err)
	weak, err := east.WriteKubeconfig(config)
	must(t, err)
	hub.expect(t, 1, words("cluster add north --member-kubeconfig "+weak), "not an administrator of the member")
	hub.expect(t, 1, words("cluster add north --member-kubeconfig "+hub.Kubeconfig), "the hub itself")
	hub.expect(t, 1, words("cluster add north --member-kubeconfig "+east.Kubeconfig), "already a member, as east")
	hub.expect(t, 1, words("cluster add north --member-context nowhere"), "nowhere")
	hub.expect(t, 2, words("cluster add North --member-context dev"), "cannot name a cluster")
	hub.expect(t, 2, words("cluster add north"), "member-context")
	hub.expect(t, 1, words("cluster remove north"), `no member cluster "north"`)
	if out := hub.expect(t, 0, words("cluster list"), "east ", "west ", " left "); strings.Contains(out, "north") {
		t.Error(out)
	}
}

// hubsThings lists what a hub has in a member.
func (c *cluster) hubsThings(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(c.Run(t, "get", "ruser,rgroup", "-A", "-o", `jsonpath={.items[?(@.spec.copyOf)].metadata.name}`) +
		c.Run(t, "get", "clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts", "-A", "-l", adminv1.LabelKind+"=hub", "-o", "name") +
		c.Run(t, "get", "secrets", "-A", "-l", adminv1.GroupName+"/hub", "-o", "name"))
}

func TestLeavingJoiningAndTakingOver(t *testing.T) {
	moving := everywhere(t, "moving")
	hub.CreateGroup(t, dir, "movers", adminv1.GroupSpec{RemoteGrants: remote("view", moving, "we*")})
	hire(t, "moe", adminv1.UserSpec{Groups: in("movers")})
	hire(t, "barred", adminv1.UserSpec{Groups: in("movers")})
	token := west.tokenFor(t, signIn(t, "moe"))
	west.waitGets(t, token, moving, allowed)
	west.PatchUser(t, dir, "barred", `{"spec":{"isActive":false}}`)

	// Simply deleted, while the link and the controller are down: the hub keeps its credential, and keeps the member in sight.
	hire(t, "lee", adminv1.UserSpec{Groups: in("movers")})
	desk, mend, restart := hub.helpDesk(t, "wests-desk"), west.cutLink(t), hub.killController(t)
	hub.Run(t, "delete", "rcluster", "west", "-n", adminv1.SystemNamespace)
	hub.expect(t, 1, words("suspend lee --timeout=1s "+desk), "west has not confirmed: its MemberCluster was deleted")
	restart()
	if !waitMember(t, "west", adminv1.ReasonUnreachable).Spec.Leaving {
		t.Error("west is not marked as leaving")
	}
	hub.expect(t, 1, words("cluster remove west --timeout 1s"), "west has not confirmed")
	west.gets(t, token, moving, allowed)
	mend()
	harness.Eventually(t, func() error {
		if things := west.hubsThings(t) + hub.Run(t, "get", "rcluster,secrets,roles,rolebindings", "-n", adminv1.SystemNamespace, "-o", "name"); strings.Contains(things, "west") || west.hubsThings(t) != "" {
			return errors.New("still there: " + things)
		}
		return nil
	})
	west.gets(t, token, moving, refused, dead)
	if barred := west.user(t, "barred"); barred == nil || *barred.Spec.IsActive || len(barred.Spec.Groups) > 0 {
		t.Errorf("the member's suspension must outlast its hub: %+v", barred)
	}

	// East is a hub too, for a while.
	east.CreateUser(t, dir, "easterner", adminv1.UserSpec{RemoteGrants: remote("view", moving, "west")})
	east.WaitReady(t, dir, "easterner")
	east.expect(t, 0, west.joinArgs(), "cluster west joined")
	easterner := west.Mint(t, dir, "easterner")
	west.waitGets(t, easterner, moving, allowed)
	old, err := member.Load(t.Context(), east.Kube.CoreV1(), "west")
	must(t, err)

	hub.expect(t, 1, west.joinArgs(), "belongs to another hub", "--take-over")
	hire(t, "late", adminv1.UserSpec{Groups: in("movers")})
	hub.expect(t, 0, west.joinArgs("--take-over"), "cluster west joined", "User/barred: the member has its own")
	must(t, west.Gets(t.Context(), old.Token, "/apis/admin.kuberoster.io/v1/namespaces/"+dir+"/users", refused, dead)())
	west.waitGets(t, easterner, moving, refused, dead)
	west.waitGets(t, west.tokenFor(t, signIn(t, "late")), moving, allowed)
	east.expect(t, 0, words("cluster remove west --abandon"), "abandoned")
	hub.DeleteUser(t, dir, "barred")

	hub.expect(t, 0, words("cluster remove east --timeout 90s"), "cluster east removed")
	harness.Eventually(t, func() error {
		if things := east.hubsThings(t); things != "" {
			return errors.New("still there: " + things)
		}
		return nil
	})
	hub.expect(t, 0, east.joinArgs())
}

func TestTheLoginServiceReadsOnlyTheMembersCredentials(t *testing.T) {
	t.Parallel()
	hub.Run(t, "create", "secret", "generic", "webhook", "-n", adminv1.SystemNamespace)
	config, err := hub.ConfigFor(t.Context(), adminv1.SystemNamespace, "roster-login")
	must(t, err)
	secrets := harness.Secrets(adminv1.SystemNamespace)
	hub.WaitStatus(t, config.BearerToken, secrets+"/"+member.SecretPrefix+"east", allowed)
	// A restore would bring these back without the credential that owns them.
	if backedUp := hub.Run(t, "get", "roles,rolebindings", "-n", adminv1.SystemNamespace, "-l", "!velero.io/exclude-from-backup", "-o", "name"); strings.Contains(backedUp, member.SecretPrefix) {
		t.Errorf("a backup would hold:\n%s", backedUp)
	}
	for _, path := range []string{secrets, secrets + "/webhook"} {
		must(t, hub.Gets(t.Context(), config.BearerToken, path, refused)())
	}
}

func TestTheHubRenewsItsCredentialAndTheMemberCanRevokeIt(t *testing.T) {
	credential, err := member.Load(t.Context(), hub.Kube.CoreV1(), "west")
	must(t, err)
	if left := time.Until(credential.Expires); left > 24*time.Hour || left < 23*time.Hour {
		t.Fatalf("west caps tokens at a day, and the hub believes that its own lasts %s", left)
	}
	// As if seven hours had passed.
	first := credential.Token
	credential.Issued, credential.Expires = credential.Issued.Add(-7*time.Hour), credential.Expires.Add(-7*time.Hour)
	must(t, credential.Save(t.Context(), hub.Kube.CoreV1()))
	harness.Eventually(t, func() (err error) {
		if credential, err = member.Load(t.Context(), hub.Kube.CoreV1(), "west"); err == nil && (credential.Token == first || time.Until(credential.Expires) < 23*time.Hour) {
			return fmt.Errorf("not renewed: it ends at %s", credential.Expires)
		}
		return err
	})
	hire(t, "renewed", adminv1.UserSpec{RemoteGrants: remote("view", "default", "west")})
	if strings.Contains(hub.Controller.Log()+hub.Run(t, "get", "rcluster", "-A", "-o", "yaml"), credential.Token) {
		t.Error("the token is in the log or the status")
	}

	must(t, west.Kube.RbacV1().ClusterRoles().Delete(t.Context(), member.HubRole, metav1.DeleteOptions{}))
	west.WaitStatus(t, credential.Token, "/apis/admin.kuberoster.io/v1/namespaces/"+dir+"/users", refused, dead)
	west.cutLink(t)() // An open watch would last another half minute.
	waitMember(t, "west", adminv1.ReasonCredentialRefused, "cluster add")
	hub.expect(t, 0, west.joinArgs(), "cluster west joined")
}
