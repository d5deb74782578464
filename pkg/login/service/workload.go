package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
)

const (
	jobTTL = time.Hour
	// maxExchanges bounds the memory, and the share of the API server, that a burst of jobs takes.
	maxExchanges = 8
)

func jobRefused(reason string) error {
	return Refuse(protocol.Denied, reason, "the token does not let this job sign in as that User; the login service's audit log says why")
}

// JobKubeconfig returns a kubeconfig for the job that a token describes.
func (s *Service) JobKubeconfig(ctx context.Context, caller *Caller, request protocol.JobSignIn) ([]byte, error) {
	var made *download
	err := s.admitJob(ctx, caller, request, func(ctx context.Context, login *Login, device string) (err error) {
		made, err = login.issue(ctx, login.details(session.OriginWorkload, device), min(jobTTL, s.options.SessionTTL), func() error { return login.confirmJob(ctx) })
		return err
	})
	if err != nil {
		return nil, err
	}
	// This is outside admitJob's limit, so a member cluster that hangs holds up no other job.
	return made.write(ctx)
}

// SignInJob starts a session for the job that a token describes.
func (s *Service) SignInJob(ctx context.Context, caller *Caller, request protocol.JobSignIn) (started *Login, err error) {
	err = s.admitJob(ctx, caller, request, func(ctx context.Context, login *Login, device string) error {
		if err := login.create(ctx, session.OriginWorkload, device, useTicket, min(jobTTL, s.options.SessionTTL)); err != nil {
			return err
		}
		if err := login.confirmJob(ctx); err != nil {
			return s.discard(ctx, login.session, err)
		}
		started, caller.session = login, login.session.ID
		return nil
	})
	return started, err
}

// admitJob calls start with a Login that has no session yet. Every refusal has one answer and takes the
// same time: anyone can get a true token from a public CI service, and must learn nothing with it.
func (s *Service) admitJob(ctx context.Context, caller *Caller, request protocol.JobSignIn, start func(context.Context, *Login, string) error) (err error) {
	answerAt := time.Now().Add(failureTime)
	defer func() { delayDenial(err, answerAt) }()
	proof, err := provider.VerifyJob(ctx, s.options.Providers, strings.TrimSpace(request.Token), s.options.URL)
	if errors.Is(err, provider.ErrUnavailable) {
		return fmt.Errorf("%w: %w", Refuse(protocol.Unavailable, "ProviderUnavailable", "the token's issuer cannot be reached; try again"), err)
	}
	if err != nil {
		caller.detail = fmt.Sprintf("%.300s", err)
		return jobRefused(reasonBadToken)
	}
	caller.identity = fmt.Sprintf("%s %.255s", proof.Issuer, proof.Subject)

	leave, err := enter(ctx, s.exchanges)
	if err != nil {
		return err
	}
	defer leave()
	answerAt = time.Now().Add(failureTime)
	p, reason, err := s.lookUp(ctx, caller, request.User)
	if p == nil {
		return cmp.Or(err, jobRefused(reason))
	}
	var mismatches []string
	for _, identity := range p.user.Spec.Identities {
		at := s.provider(identity.Provider)
		if at == nil || at.Kind != provider.Workload || at.Issuer != proof.Issuer {
			continue
		}
		if mismatch := proof.JobMismatch(identity); mismatch != "" {
			mismatches = append(mismatches, identity.Name+": "+mismatch)
			continue
		}
		way, reason := s.way(p, identityWayID(at, identity))
		if reason != "" {
			return jobRefused(reason)
		}
		caller.way = way.ID
		ctx, cancel := detach(ctx)
		defer cancel()
		return start(ctx, &Login{person: p, way: way, service: s, caller: caller}, jobLabel(identity.Name, proof))
	}
	caller.detail = strings.Join(mismatches, "; ")
	return jobRefused(reasonNoIdentity)
}

// jobLabel names the run where GitHub or GitLab does.
func jobLabel(identity string, proof *provider.Proof) string {
	return identity + ", job " + cmp.Or(proof.Claims["run_id"], proof.Claims["job_id"], proof.Subject)
}

// confirmJob runs once the job's session exists. Jobs that start at once then cannot pass the limit
// together, and whoever removed the identity meanwhile either is seen here or sees the session.
func (l *Login) confirmJob(ctx context.Context) error {
	s := l.service
	var checks errgroup.Group
	checks.Go(func() error {
		p, _, reason, err := s.lookUpWay(ctx, &Caller{}, l.user.Name, l.way.ID)
		if p == nil {
			return cmp.Or(err, jobRefused(reason))
		}
		return nil
	})
	checks.Go(func() error {
		sessions, err := l.Sessions(ctx)
		running := 0
		for _, found := range sessions {
			if found.Origin == session.OriginWorkload {
				running++
			}
		}
		if running > s.options.MaxJobs {
			return Refuse(protocol.TooMany, "TooManyJobs", fmt.Sprintf("the User already has %d jobs signed in, each for up to an hour; try again later", s.options.MaxJobs))
		}
		return err
	})
	return checks.Wait()
}
