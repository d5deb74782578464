// Package member is how a hub reaches its member clusters: its credential for each, a client that no
// member can exhaust, and the way to tell which members have confirmed a change.
package member

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
)

// The stored format.
const (
	// Kind is the value of adminv1.LabelKind on a credential's Secret, in the hub's roster-system.
	Kind = "member"
	// SecretPrefix and the member's name make the name of that Secret.
	SecretPrefix = "roster-member-"
	// HubRole is the ClusterRole, in a member, that says who its hub is. It owns all else that the hub
	// has there besides copies, so deleting it revokes the hub's credential.
	HubRole = "roster-hub"
)

// ErrNoCredential means that the hub has no credential for a member.
var ErrNoCredential = errors.New("the hub has no credential for this member; run kubectl roster cluster add")

// Credential is all that a hub needs to reach a member. It repeats the address, so that it still works once
// the MemberCluster is deleted.
type Credential struct {
	Name    string
	Cluster kubeconfig.Cluster
	// Hub is the hub that it was made for.
	Hub types.UID
	// Directory is the member's directory namespace.
	Directory string
	// Account is the ServiceAccount, in the member's roster-system, that the token is for.
	Account         string
	Token           string
	Issued, Expires time.Time
	// Emptied is set once the member is known to hold no copy, before the hub gives up its access.
	Emptied bool

	stored *corev1.Secret
}

// List returns the hub's members. Where the CRD is not installed there are none.
func List(ctx context.Context, client adminclient.AdminV1Interface) ([]adminv1.MemberCluster, error) {
	list, err := client.MemberClusters(adminv1.SystemNamespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing the member clusters: %w", err)
	}
	return list.Items, nil
}

// Address returns how to reach a member.
func Address(cluster *adminv1.MemberCluster) kubeconfig.Cluster {
	return kubeconfig.Cluster{Server: cluster.Spec.Server, CA: cluster.Spec.CertificateAuthorityData, TLSServerName: cluster.Spec.TLSServerName}
}

// MemberCluster returns the object that goes with the credential.
func (c *Credential) MemberCluster() *adminv1.MemberCluster {
	return &adminv1.MemberCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: c.Name},
		Spec:       adminv1.MemberClusterSpec{Server: c.Cluster.Server, CertificateAuthorityData: c.Cluster.CA, TLSServerName: c.Cluster.TLSServerName},
	}
}

// Load reads the credential for a member from the hub, or returns ErrNoCredential.
func Load(ctx context.Context, hub corev1client.CoreV1Interface, name string) (*Credential, error) {
	secret, err := hub.Secrets(adminv1.SystemNamespace).Get(ctx, SecretPrefix+name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && secret.Labels[adminv1.LabelKind] != Kind {
		return nil, ErrNoCredential
	}
	if err != nil {
		return nil, fmt.Errorf("reading the credential for %s: %w", name, err)
	}
	text := func(key string) string { return string(secret.Data[key]) }
	// A time that cannot be read is long past, which makes the hub renew the token.
	issued, _ := time.Parse(time.RFC3339, text("issuedAt"))
	expires, _ := time.Parse(time.RFC3339, text("expiresAt"))
	return &Credential{
		Name:    name,
		Cluster: kubeconfig.Cluster{Server: text("server"), CA: secret.Data["ca.crt"], TLSServerName: text("tlsServerName")},
		Hub:     types.UID(text("hub")), Directory: text("directory"), Account: text("account"),
		Token: text("token"), Issued: issued, Expires: expires, Emptied: text("emptied") == "true",
		stored: secret,
	}, nil
}

// Replaces makes Save overwrite an earlier credential, which may be nil.
func (c *Credential) Replaces(earlier *Credential) {
	if earlier != nil {
		c.stored = earlier.stored
	}
}

// Version returns the resourceVersion of the Secret that the credential was read from or saved to.
func (c *Credential) Version() string { return c.stored.ResourceVersion }

// UID returns the UID of that Secret.
func (c *Credential) UID() types.UID { return c.stored.UID }

// Save stores the credential in the hub. It keeps whatever else the Secret has, and fails with a conflict
// if that changed since it was read.
func (c *Credential) Save(ctx context.Context, hub corev1client.CoreV1Interface) (err error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: SecretPrefix + c.Name}, Data: map[string][]byte{}}
	if c.stored != nil {
		secret = c.stored.DeepCopy()
	}
	secret.Labels = labels.Merge(labels.Merge(secret.Labels, adminv1.DerivedLabels()), labels.Set{adminv1.LabelKind: Kind})
	for key, value := range map[string]string{
		"server": c.Cluster.Server, "ca.crt": string(c.Cluster.CA), "tlsServerName": c.Cluster.TLSServerName,
		"hub": string(c.Hub), "directory": c.Directory, "account": c.Account, "token": c.Token, "emptied": fmt.Sprint(c.Emptied),
		"issuedAt": c.Issued.UTC().Format(time.RFC3339), "expiresAt": c.Expires.UTC().Format(time.RFC3339),
	} {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	if secrets := hub.Secrets(adminv1.SystemNamespace); c.stored == nil {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("storing the credential for %s: %w", c.Name, err)
	}
	c.stored = secret
	return nil
}

// Delete removes the credential from the hub, unless it changed since it was read.
func (c *Credential) Delete(ctx context.Context, hub corev1client.CoreV1Interface) error {
	err := hub.Secrets(adminv1.SystemNamespace).Delete(ctx, c.stored.Name, *metav1.NewRVDeletionPrecondition(c.Version()))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the credential for %s: %w", c.Name, err)
	}
	return nil
}

// SameAddress reports whether two clusters are reached and recognised in the same way.
func SameAddress(a, b kubeconfig.Cluster) bool {
	return a.Server == b.Server && a.TLSServerName == b.TLSServerName && bytes.Equal(a.CA, b.CA)
}
