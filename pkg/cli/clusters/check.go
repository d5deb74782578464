package clusters

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/self"
)

// The annotations of the ClusterRole member.HubRole.
const (
	annotationHub  = adminv1.GroupName + "/hub"
	annotationName = adminv1.GroupName + "/member-name"
)

// joining is one run of "cluster add".
type joining struct {
	hub, member *cli.Clients
	credential  *member.Credential
	takeOver    bool
}

// check says what is missing on either side, and fills in the credential.
func (j *joining) check(ctx context.Context) error {
	hubID, _, hubErr := inspect(ctx, j.hub, "the hub")
	memberID, directory, memberErr := inspect(ctx, j.member, "the member")
	if err := errors.Join(hubErr, memberErr); err != nil {
		return err
	}
	if hubID == memberID {
		return errors.New("that is the hub itself; name another cluster with --member-context or --member-kubeconfig")
	}
	c := j.credential
	c.Hub, c.Directory, c.Account = hubID, directory, newAccountName()
	joined, err := j.checkItsHub(ctx)
	if err != nil {
		return err
	}

	// To give the name to another cluster would leave the first with copies that nobody removes.
	earlier, err := member.Load(ctx, j.hub.Kube.CoreV1(), c.Name)
	switch {
	case errors.Is(err, member.ErrNoCredential):
		return nil
	case err == nil && earlier.Hub == hubID && !joined && earlier.Cluster.Server != c.Cluster.Server:
		return fmt.Errorf("%s is already the name of the member at %s; choose another, or first run: kubectl roster cluster remove %[1]s", c.Name, earlier.Cluster.Server)
	}
	return err
}

// inspect checks that Roster is installed in a cluster, and that the caller administers it.
func inspect(ctx context.Context, clients *cli.Clients, which string) (id types.UID, directory string, _ error) {
	which += " (" + clients.Config.Host + ")"
	administrator, err := self.MayBind(ctx, clients.Kube)
	if err != nil {
		return "", "", fmt.Errorf("cannot reach %s: %w", which, err)
	}
	if !administrator {
		return "", "", fmt.Errorf("you are not an administrator of %s: this needs the verb \"bind\" on clusterroles", which)
	}

	admissions := clients.Kube.AdmissionregistrationV1()
	namespace, namespaceErr := clients.Kube.CoreV1().Namespaces().Get(ctx, adminv1.SystemNamespace, metav1.GetOptions{})
	policy, policyErr := admissions.ValidatingAdmissionPolicies().Get(ctx, admission.Name, metav1.GetOptions{})
	binding, bindingErr := admissions.ValidatingAdmissionPolicyBindings().Get(ctx, admission.Name, metav1.GetOptions{})
	_, crdErr := clients.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace).List(ctx, metav1.ListOptions{Limit: 1})
	const install = "; install this version of Roster there first"
	switch err = errors.Join(namespaceErr, policyErr, bindingErr, crdErr); {
	case apierrors.IsNotFound(namespaceErr):
		return "", "", fmt.Errorf("%s has no namespace %s%s", which, adminv1.SystemNamespace, install)
	case apierrors.IsNotFound(crdErr):
		return "", "", fmt.Errorf("%s has no CRD memberclusters.%s%s", which, adminv1.GroupName, install)
	case apierrors.IsNotFound(policyErr), apierrors.IsNotFound(bindingErr):
		return "", "", fmt.Errorf("%s lacks Roster's admission policy or its binding%s", which, install)
	case err != nil:
		return "", "", fmt.Errorf("checking %s: %w", which, err)
	}
	directory = admission.Directory(policy)
	if err := admission.Check(policy, binding, directory); err != nil {
		return "", "", fmt.Errorf("in %s %w%s", which, err, install)
	}
	return namespace.UID, directory, nil
}

// checkItsHub reports whether the member already belongs to this hub under this name. It fails if the member has
// another hub, or the copies of one, unless it is to be taken over.
func (j *joining) checkItsHub(ctx context.Context) (joined bool, _ error) {
	c := j.credential
	const takeOver = "; a member has one hub. To cut that one off, and replace or remove all of its copies, add --take-over"
	role, err := j.member.Kube.RbacV1().ClusterRoles().Get(ctx, member.HubRole, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return false, fmt.Errorf("checking the member: %w", err)
	case role.Annotations[annotationHub] == "":
		return false, fmt.Errorf("the member has a ClusterRole %s that Roster did not make; rename or delete it", member.HubRole)
	case role.Annotations[annotationHub] == string(c.Hub) && role.Annotations[annotationName] != c.Name:
		return false, fmt.Errorf("that cluster is already a member, as %s; to rename it, first run: kubectl roster cluster remove %[1]s", role.Annotations[annotationName])
	case role.Annotations[annotationHub] == string(c.Hub):
		return true, nil
	case !j.takeOver:
		return false, errors.New("the member belongs to another hub, or to this one before it was restored" + takeOver)
	}

	users, usersErr := j.member.Roster.AdminV1().Users(c.Directory).List(ctx, metav1.ListOptions{})
	groups, groupsErr := j.member.Roster.AdminV1().Groups(c.Directory).List(ctx, metav1.ListOptions{})
	if err := errors.Join(usersErr, groupsErr); err != nil {
		return false, fmt.Errorf("checking the member: %w", err)
	}
	foreign := func(of *adminv1.Original) bool { return of != nil && of.Hub != c.Hub && !j.takeOver }
	for _, user := range users.Items {
		if foreign(user.Spec.CopyOf) {
			return false, errors.New("the member has copies from another hub, such as User " + user.Name + takeOver)
		}
	}
	for _, group := range groups.Items {
		if foreign(group.Spec.CopyOf) {
			return false, errors.New("the member has copies from another hub, such as Group " + group.Name + takeOver)
		}
	}
	return false, nil
}
