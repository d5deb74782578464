package service

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// Run ends the sessions whose way to sign in has gone, and follows the Users' identities, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	if s.declared != nil {
		running.Go(func() { s.followIdentities(ctx) })
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := errors.Join(s.sweep(ctx), s.options.Key.Reload(ctx)); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Checking sessions")
		}
	}, s.options.TokenTTL)
}

// sweep checks the sessions that are never renewed, and so never checked otherwise: downloaded kubeconfigs and
// jobs. Nothing else tells them of a new declared password. It also ends the sessions of a provider that has gone.
func (s *Service) sweep(ctx context.Context) error {
	var due []*session.Session
	for page := (metav1.ListOptions{LabelSelector: adminv1.LabelKind + "=" + session.Kind, Limit: 500}); ; {
		secrets, err := s.options.Core.Secrets(s.options.Directory).List(ctx, page)
		if err != nil {
			return errors.Join(fmt.Errorf("listing sessions: %w", err), s.check(ctx, due))
		}
		for i := range secrets.Items {
			found := session.FromSecret(&secrets.Items[i])
			if found == nil {
				continue
			}
			at := providerOfWay(found.Way)
			if isDownload(found) || found.Origin == session.OriginWorkload || at != "" && s.provider(at) == nil {
				due = append(due, found)
			}
		}
		if page.Continue = secrets.Continue; page.Continue == "" {
			return s.check(ctx, due)
		}
	}
}

func isDownload(s *session.Session) bool {
	return s.Origin == session.OriginKubeconfig && len(s.RefreshHash) > 0
}

// check ends each of the sessions whose way to sign in is gone. It reads the person after the sessions were
// read. So if the two disagree, it is the session that is out of date.
func (s *Service) check(ctx context.Context, sessions []*session.Session) (err error) {
	byUser := map[string][]*session.Session{}
	for _, found := range sessions {
		byUser[found.User] = append(byUser[found.User], found)
	}
	for name, sessions := range byUser {
		p, _, failure := s.lookUp(ctx, &Caller{}, name)
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		for _, found := range sessions {
			if p != nil {
				if way, reason := s.way(p, found.Way); reason == "" && (!isDownload(found) || hmac.Equal(found.RefreshHash, downloadHash(way))) {
					continue
				}
			}
			if failure = s.sessions.Delete(ctx, found); failure == nil {
				klog.FromContext(ctx).Info("Ended a session whose sign-in no longer holds", "user", name, "session", found.ID)
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

// checkPerson ends a person's sessions whose passkey, link or identity is gone.
func (s *Service) checkPerson(ctx context.Context, p *person) error {
	sessions, err := s.sessions.List(ctx, p.account)
	var due []*session.Session
	for _, found := range sessions {
		if found.Way != "" {
			due = append(due, found)
		}
	}
	return errors.Join(err, s.check(ctx, due))
}
