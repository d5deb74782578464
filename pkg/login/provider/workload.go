package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// VerifyJob checks a job's token with the Workload provider that it names as its issuer, and with no other.
func VerifyJob(ctx context.Context, providers []*Provider, token, audience string) (*Proof, error) {
	var allowed []jose.SignatureAlgorithm
	for _, name := range algorithms {
		allowed = append(allowed, jose.SignatureAlgorithm(name))
	}
	var claimed jwt.Claims
	if parsed, err := jwt.ParseSigned(token, allowed); err != nil || parsed.UnsafeClaimsWithoutVerification(&claimed) != nil {
		// The parser's own error could quote the token.
		return nil, errors.New("the token is not a signed JWT")
	}
	for _, p := range providers {
		if p.Kind == Workload && p.Issuer == claimed.Issuer {
			return p.verify(ctx, token, audience)
		}
	}
	return nil, fmt.Errorf("no Workload provider has the issuer %.100q", claimed.Issuer)
}

// ciService is a CI service whose one issuer signs tokens for everyone's projects. Any installation's tokens
// are recognised by their claims, since a self-hosted one may have any address.
type ciService struct {
	marks []string
	// An identity must name the project by an ID that is never reused, and one of the places.
	project string
	places  []string
	// Unless an identity names the event, only these count. A stranger's pull request can start others.
	event  string
	events []string
}

var ciServices = []ciService{
	{
		marks:   []string{"repository_id", "event_name", "job_workflow_ref"},
		project: "repository_id", places: []string{"ref", "environment"},
		event: "event_name", events: []string{"push", "schedule", "release", "workflow_dispatch"},
	},
	{
		marks:   []string{"pipeline_source", "project_path", "ref_path"},
		project: "project_id", places: []string{"ref_path", "environment"},
		event: "pipeline_source", events: []string{"push", "schedule", "web"},
	},
}

// JobMismatch returns why the job is not the one that an identity describes, or "" if it is. The reason
// is for the audit log alone.
func (p *Proof) JobMismatch(identity adminv1.Identity) string {
	if !access.IsWorkload(identity) {
		return `a job's identity has claims, but no email, subject or "oid"`
	}
	named := func(claim string) bool { return identity.Claims[claim] != "" }
	for _, ci := range ciServices {
		switch {
		case !slices.ContainsFunc(ci.marks, func(claim string) bool { return p.Claims[claim] != "" }):
		case !named(ci.project) || !slices.ContainsFunc(ci.places, named):
			return fmt.Sprintf("the identity must name %q and one of %q", ci.project, ci.places)
		case !named(ci.event) && !slices.Contains(ci.events, p.Claims[ci.event]):
			return fmt.Sprintf("claim %q is not one of %q", ci.event, ci.events)
		}
	}
	if claim := p.differingClaim(identity); claim != "" {
		return claim + " differs"
	}
	return ""
}
