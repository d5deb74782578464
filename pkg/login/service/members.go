package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// memberPatience is how long a member cluster gets to mint a token.
const memberPatience = 5 * time.Second

// Member is a member cluster in which the person holds something, or may ask for something.
type Member struct {
	protocol.Member
	Claims []access.Claim
}

// Members goes by the hub alone, so no member can delay it.
func (l *Login) Members(ctx context.Context) ([]Member, error) {
	options, now := l.service.options, time.Now()
	clusters, err := member.List(ctx, options.Admin)
	if err != nil || len(clusters) == 0 {
		return nil, err
	}
	policy, err := l.policy(ctx, now)
	if err != nil {
		return nil, err
	}
	var members []Member
	for i := range clusters {
		if cluster := &clusters[i]; !cluster.Spec.Leaving && policy.MayUse(l.user, cluster.Name, now) {
			claims := policy.RemoteClaims(l.user, cluster.Name, now)
			namespace := kubeconfig.DefaultNamespace(l.user, options.Directory, claims)
			members = append(members, Member{protocol.Member{Name: cluster.Name, Cluster: member.Address(cluster), DefaultNamespace: namespace}, claims})
		}
	}
	return members, nil
}

// isHub reports whether there are member clusters. Only a hint to the plugin is at stake.
func (s *Service) isHub(ctx context.Context) bool {
	clusters, _ := member.List(ctx, s.options.Admin)
	return slices.ContainsFunc(clusters, func(cluster adminv1.MemberCluster) bool { return !cluster.Spec.Leaving })
}

// MemberToken mints a token in a member cluster. The answer is the same for one that does not exist and one
// that the person may not use.
func (l *Login) MemberToken(ctx context.Context, name string) (protocol.Token, error) {
	members, err := l.Members(ctx)
	if err != nil {
		return protocol.Token{}, err
	}
	if !slices.ContainsFunc(members, func(m Member) bool { return m.Name == name }) {
		return protocol.Token{}, Refuse(protocol.Forbidden, "NoRemoteGrant", "you have no access to that cluster")
	}
	l.caller.detail = "cluster " + name
	token, err := l.mintIn(ctx, name, l.session, l.service.options.TokenTTL)
	if err != nil {
		return protocol.Token{}, err
	}
	// Whoever ended the session meanwhile may have found no copy to wait for.
	if _, err := l.service.Resume(ctx, l.caller, l.Ticket()); err != nil {
		return protocol.Token{}, err
	}
	answer := l.answer(token)
	answer.Hub = true
	return answer, nil
}

// mintIn passes on no text of the member's to the person.
func (l *Login) mintIn(ctx context.Context, name string, s *session.Session, ttl time.Duration) (session.Token, error) {
	unavailable := func(cause string) error {
		return fmt.Errorf("%w: %s", Refuse(protocol.Unavailable, "MemberUnavailable", "the login service cannot reach the cluster "+name+"; try again, and tell an administrator if this lasts"), cause)
	}
	credential, err := member.Load(ctx, l.service.options.Core, name)
	if err != nil {
		return session.Token{}, unavailable(err.Error())
	}
	client, err := member.Connect(credential, nil)
	if err != nil {
		return session.Token{}, unavailable(err.Error())
	}
	ctx, cancel := context.WithTimeout(ctx, memberPatience)
	defer cancel()
	token, err := client.Mint(ctx, l.user, s, ttl, time.Now())
	switch {
	case errors.Is(err, member.ErrNoCopy):
		return token, Refuse(protocol.Unavailable, "NoCopy", "you have no active account in the cluster "+name+"; if the access is new, try again in a moment")
	case err != nil:
		return token, unavailable(client.Explain(err))
	}
	return token, nil
}

// addMembers gives a kubeconfig a context for each member cluster, with a token that is bound to the same
// session. It asks them all at once, and returns a comment for each that it had to leave out.
func (l *Login) addMembers(ctx context.Context, config *clientcmdapi.Config, s *session.Session) (comments string) {
	members, err := l.Members(ctx)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Left the member clusters out of a kubeconfig")
		return "# Any member clusters are left out: they could not be listed.\n"
	}
	tokens, errs := make([]session.Token, len(members)), make([]error, len(members))
	var minting sync.WaitGroup
	for i, m := range members {
		minting.Go(func() { tokens[i], errs[i] = l.mintIn(ctx, m.Name, s, time.Until(s.Expires)) })
	}
	minting.Wait()
	for i, m := range members {
		if errs[i] != nil {
			klog.FromContext(ctx).Error(errs[i], "Left a member cluster out of a kubeconfig", "member", m.Name)
			comments += "# " + m.Name + " is left out: " + Public(errs[i]).Message + ".\n"
			continue
		}
		cluster := m.Cluster.Name()
		user := l.user.Name + "@" + cluster
		config.Clusters[cluster], config.AuthInfos[user] = m.Cluster.Entry(), &clientcmdapi.AuthInfo{Token: tokens[i].Value}
		config.Contexts[m.Name] = &clientcmdapi.Context{Cluster: cluster, AuthInfo: user, Namespace: m.DefaultNamespace}
	}
	return comments
}
