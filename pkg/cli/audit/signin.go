package audit

import (
	"slices"
	"strings"

	"github.com/kuberoster/roster/pkg/review"
)

var signInHeadings = []string{"SIGNS IN WITH", "SECOND FACTOR", "LAST SEEN", "USE", "LONG-LIVED"}

func signInCells(s *review.SignIn) []string {
	return []string{ways(s), string(s.SecondFactor), s.LastSeen, string(s.Use), strings.Join(s.LongLived, ", ")}
}

func ways(s *review.SignIn) string {
	if s.Invite == "" {
		return strings.Join(s.Ways, ", ")
	}
	return strings.Join(append(slices.Clip(s.Ways), s.Invite), ", ")
}
