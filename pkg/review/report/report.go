// Package report writes an access review as CSV or as one HTML page.
package report

import (
	"time"

	"github.com/kuberoster/roster/pkg/review"
)

// Report is an access review. It is also the JSON form.
type Report struct {
	// Cluster is the API server's address.
	Cluster   string `json:"cluster"`
	Directory string `json:"directory"`
	// Only, if set, is the one namespace whose Users the report covers.
	Only        string    `json:"only,omitempty"`
	GeneratedAt time.Time `json:"generatedAt"`
	// SoonUntil is how far the endsSoon flag looks ahead.
	SoonUntil  time.Time        `json:"soonUntil"`
	Namespaces []string         `json:"namespaces"`
	Subjects   []*review.Holder `json:"subjects"`
}
