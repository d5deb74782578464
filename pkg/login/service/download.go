package service

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// downloadHash ties a download to the factors that it was made with. No ticket matches it.
func downloadHash(p *person) []byte { return keyedHash(p.stamp(), "download") }

// Kubeconfig returns a kubeconfig that needs no plugin. Its one token has a session of its own, which
// ends when a login from the plugin made at the same moment as this one would.
func (l *Login) Kubeconfig(ctx context.Context, device string) ([]byte, error) {
	s, now := l.service, time.Now()
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := s.makeRoom(ctx, l.person, l.session.ID); err != nil {
		return nil, err
	}
	details := session.Details{Origin: session.OriginKubeconfig, Device: label(device), Issuer: issuer, RefreshHash: downloadHash(l.person)}
	issued, token, err := s.sessions.Issue(ctx, l.user, l.account, details, l.session.Created.Add(s.options.SessionTTL).Sub(now), now)
	if err != nil {
		return nil, err
	}
	// A reset or a password change writes first and lists sessions second. Here it is the other way round,
	// so either that list has the new session or this check sees that write.
	if _, err := s.Resume(ctx, l.caller, l.Ticket()); err != nil {
		return nil, errors.Join(err, s.sessions.Discard(ctx, issued))
	}
	l.caller.subject = issued.ID
	about := l.Describe(ctx)
	return clientcmd.Write(*kubeconfig.New(about.Cluster, s.options.Directory, about.User, about.DefaultNamespace, &clientcmdapi.AuthInfo{Token: token.Value}))
}

// CheckDownloads ends downloaded kubeconfigs whose password or authenticator has changed, until ctx ends.
// They never come back to renew, and nothing tells the service of a new declared password, so they are
// checked as often as a login is.
func (s *Service) CheckDownloads(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		downloads, err := s.downloads(ctx)
		for _, download := range downloads {
			err = errors.Join(err, s.checkDownload(ctx, download))
		}
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Checking downloaded kubeconfigs")
		}
	}, s.options.TokenTTL)
}

func (s *Service) downloads(ctx context.Context) (downloads []*session.Session, err error) {
	for page := (metav1.ListOptions{LabelSelector: adminv1.LabelKind + "=" + session.Kind, Limit: 500}); ; {
		secrets, err := s.options.Core.Secrets(s.options.Directory).List(ctx, page)
		if err != nil {
			return downloads, fmt.Errorf("listing sessions: %w", err)
		}
		for i := range secrets.Items {
			if found := session.FromSecret(&secrets.Items[i]); found != nil && found.Origin == session.OriginKubeconfig && len(found.RefreshHash) > 0 {
				downloads = append(downloads, found)
			}
		}
		if page.Continue = secrets.Continue; page.Continue == "" {
			return downloads, nil
		}
	}
}

// checkDownload reads the person after the session, so a difference means that the session is the older.
func (s *Service) checkDownload(ctx context.Context, download *session.Session) error {
	p, _, err := s.lookUpEnrolled(ctx, &Caller{}, download.User)
	if err != nil || p != nil && hmac.Equal(download.RefreshHash, downloadHash(p)) {
		return err
	}
	if err := s.sessions.Delete(ctx, download); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Ended a downloaded kubeconfig whose sign-in no longer holds", "user", download.User, "session", download.ID)
	return nil
}
