package secrets

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// The stored format of a bot's Secret.
const (
	kubeconfigKind = "kubeconfig"
	keyConfig      = "config"
)

// issue leaves the previous session alone, so that its token works until its own end.
func (c *Controller) issue(ctx context.Context, previous *corev1.Secret, user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) (bot, error) {
	wanted := user.Spec.KubeconfigSecret
	details := session.Details{Origin: session.OriginBot, Device: "Secret " + wanted.Name, Issuer: "roster-controller"}
	s, token, err := c.sessions.Issue(ctx, user, sa, details, time.Duration(wanted.ExpirationSeconds)*time.Second, now)
	if errors.Is(err, session.ErrAccountReplaced) {
		return bot{}, queue.ErrRetry
	}
	if err != nil {
		return bot{}, err
	}
	secret, err := c.store(ctx, previous, user, s, token, now)
	if err != nil {
		return bot{}, errors.Join(err, c.sessions.Discard(ctx, s))
	}
	klog.FromContext(ctx).Info("Kubeconfig issued", "secret", klog.KObj(secret), "username", user.Name, "session", s.ID, "expires", token.Expires.UTC().Format(time.RFC3339))
	return bot{reason: reasonIssued, wrote: secret.ResourceVersion}, nil
}

func (c *Controller) store(ctx context.Context, previous *corev1.Secret, user *adminv1.User, s *session.Session, token session.Token, now time.Time) (*corev1.Secret, error) {
	// Such a token would be due for renewal at once, and so would the next.
	if now.Sub(s.Created) > session.MinTokenLifetime/4 {
		return nil, errors.New("the controller's clock is minutes ahead of the API server's")
	}
	policy := c.caches.Policy()
	policy.Requests = nil // What is asked for is no place to work in by default.
	namespace := kubeconfig.DefaultNamespace(user, c.caches.Directory, policy.UserClaims(user, now))
	config, err := clientcmd.Write(*kubeconfig.New(c.address.Cluster, user.Namespace, user.Name, namespace, &clientcmdapi.AuthInfo{Token: token.Value}))
	if err != nil {
		return nil, errors.New("encoding the kubeconfig failed")
	}

	configDigest := sha256.Sum256(config)
	own := account.OwnedMeta(user, user.Spec.KubeconfigSecret.Name)
	own.Labels[adminv1.LabelKind] = kubeconfigKind
	own.Annotations[adminv1.AnnotationSession], own.Annotations[adminv1.AnnotationDigest] = s.SecretName(), digest(c.address.Cluster.Name(), user, configDigest[:])
	own.Annotations[adminv1.AnnotationCluster] = c.address.Cluster.Name()
	secret := &corev1.Secret{ObjectMeta: own, Data: map[string][]byte{keyConfig: config}}
	secrets := c.clients.Kube.CoreV1().Secrets(user.Namespace)
	if previous == nil {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		// Others' labels and annotations stay: tools that copy a Secret elsewhere depend on theirs.
		secret.ResourceVersion, secret.Finalizers = previous.ResourceVersion, previous.Finalizers
		secret.Labels, secret.Annotations = labels.Merge(previous.Labels, own.Labels), labels.Merge(previous.Annotations, own.Annotations)
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("writing Secret %s: %w", own.Name, err)
	}
	return secret, nil
}

func digest(cluster string, user *adminv1.User, configDigest []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %s", cluster, user.Spec.KubeconfigSecret.ExpirationSeconds, configDigest)))
}
