// Package report writes an access review as JSON, YAML, CSV or one HTML page. Each writer takes one
// subject at a time, so a large review needs little memory.
package report

import (
	"fmt"
	"iter"
	"time"

	"github.com/kuberoster/roster/pkg/review"
)

// Report is an access review. It is also the JSON form.
type Report struct {
	// Cluster is the API server's address.
	Cluster   string `json:"cluster"`
	Directory string `json:"directory"`
	// Only, if set, is the one namespace whose Users the report covers.
	Only string `json:"only,omitempty"`
	// In, if set, is the one namespace whose access the report covers.
	In          string    `json:"in,omitempty"`
	GeneratedAt time.Time `json:"generatedAt"`
	// SoonUntil is how far the endsSoon flag looks ahead.
	SoonUntil time.Time `json:"soonUntil"`
	// IdleSince is how far back a User's use looks.
	IdleSince time.Time `json:"idleSince"`
	// Notes say in words what the report does not cover.
	Notes []string `json:"notes"`
	// LeftOut are the IDs of Kubernetes' own subjects.
	LeftOut    []string `json:"leftOut,omitempty"`
	Namespaces []string `json:"namespaces"`
	// Subjects is for reading a report back. The writers use Holders.
	Subjects []*review.Holder `json:"subjects"`

	Holders iter.Seq[*review.Holder] `json:"-"`
}

// New reviews the cluster whose API server has that address.
func New(reviewer review.Reviewer, cluster string, scope review.Scope) *Report {
	now := reviewer.Now.UTC().Truncate(time.Second)
	r := &Report{
		Cluster: cluster, Directory: reviewer.Directory, Only: scope.Home, In: scope.In,
		GeneratedAt: now, SoonUntil: now.Add(reviewer.Soon), IdleSince: now.Add(-reviewer.Idle),
	}
	r.Holders, r.LeftOut = reviewer.Report(scope)
	for i := range reviewer.Namespaces {
		r.Namespaces = append(r.Namespaces, reviewer.Namespaces[i].Name)
	}

	note := func(applies bool, format string, args ...any) {
		if applies {
			r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(r.Only != "", "This covers only those who live in namespace %s. For all who have access to it, use --in %[1]s.", r.Only)
	note(r.In != "", "This covers only the roles that are bound in namespace %s or cluster-wide. Any administrator can reach it too.", r.In)
	note(len(r.LeftOut) > 0, "Left out: %d users, groups and ServiceAccounts that are part of Kubernetes and hold only what it gave them. "+
		"--all-subjects lists them.", len(r.LeftOut))
	note(true, "Left out: the stock roles that let every account discover the API and ask about itself.")
	note(r.In == "" && reviewer.HasRemoteAccess(), "%s", review.RemoteNote)
	note(r.In != "" && reviewer.HasRemoteAccess(), "Left out: access in member clusters.")
	note(reviewer.PolicyUnread, "%s", review.PolicyUnreadNote)
	return r
}
