package members

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/identity/member"
)

// syncCredential renews the hub's token when it is due, and gives it up once a leaving member has no copy left.
// The Secret's event brings the new token to the link.
func (l *link) syncCredential(ctx context.Context) error {
	client, now := l.client(), l.hub.clock.Now()
	leave := client.Emptied || l.leaving.Load() && l.isEmpty()
	if !leave && now.Before(client.RenewAt()) {
		l.queue.AddAt(credentialKey, client.RenewAt())
		return nil
	}
	hub := l.hub.clients.Kube.CoreV1()
	credential, err := member.Load(ctx, hub, l.name)
	if err != nil || credential.Version() != client.Version() {
		return err
	}
	if leave {
		return l.leave(ctx, credential)
	}
	if err := credential.Renew(ctx, client.Kube.CoreV1(), now); err != nil {
		return err
	}
	if err := credential.Save(ctx, hub); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Credential renewed", "expires", credential.Expires.UTC().Format(time.RFC3339))
	return nil
}

func (l *link) isEmpty() bool {
	l.mu.Lock()
	idle := l.down == nil && len(l.pending) == 0
	l.mu.Unlock()
	return idle && len(l.mirror.count()) == 0
}

// leave first writes down that the member is empty. Once the hub has given up its access, it can no longer look.
func (l *link) leave(ctx context.Context, credential *member.Credential) error {
	hub := l.hub.clients.Kube.CoreV1()
	if !credential.Emptied {
		credential.Emptied = true
		return credential.Save(ctx, hub)
	}
	err := l.client().Kube.RbacV1().ClusterRoles().Delete(ctx, member.HubRole, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
	if err != nil && !apierrors.IsNotFound(err) && !refused(err) {
		return fmt.Errorf("giving up the hub's access: %w", err)
	}
	klog.FromContext(ctx).Info("Member cluster left")
	return credential.Delete(ctx, hub)
}
