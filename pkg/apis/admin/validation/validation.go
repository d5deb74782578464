// Package validation states the CRDs' limits for Go, so that input can be checked with no cluster.
// A test ties each limit to the CRDs.
package validation

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The limits that callers plan around.
const (
	// MaxGroups is the most memberships of one User.
	MaxGroups = 64
	// MaxGrants is the most grants of one User or Group.
	MaxGrants = 64
	// MaxGrantName is the length of a grant's name.
	MaxGrantName = 63
	// MaxNamespaces is the most namespaces that one grant lists.
	MaxNamespaces = 64
	// MaxClusters is the most clusters that one remote grant lists.
	MaxClusters = 64
)

const (
	maxNickname    = 256
	maxEmail       = 254
	maxTel         = 64
	maxRole        = 253
	maxReason      = 256
	maxTerms       = 16
	maxValues      = 64
	maxSubjects    = 256
	maxSubjectName = 512
)

var roleName = regexp.MustCompile(`^[^/%\x00-\x1f\x7f]+$`)

// NameRule is what IsName asks, for messages.
const NameRule = "use lower-case letters and digits, with - or . between them, 253 at most"

// IsName reports whether a User or Group can have the name.
func IsName(name string) bool { return len(kubevalidation.IsDNS1123Subdomain(name)) == 0 }

// Name returns an error if an object of the kind, "User" or "Group", cannot have the name.
func Name(kind, name string) error {
	if IsName(name) {
		return nil
	}
	return fmt.Errorf("%.80q cannot name a %s: %s", name, kind, NameRule)
}

// UserSpec returns an error for each limit that the spec is past, and each name in it that is not valid.
func UserSpec(spec *adminv1.UserSpec) []error {
	var p problems
	p.length("the nickname", spec.Nickname, maxNickname)
	p.length("the email", spec.Email, maxEmail)
	p.length("the tel", spec.Tel, maxTel)
	p.identities(spec.Identities)
	p.atMost("groups", len(spec.Groups), MaxGroups)
	for _, membership := range spec.Groups {
		if err := Name("Group", membership.Name); err != nil {
			p = append(p, err)
		}
	}
	p.grants(spec.Grants)
	p.remoteGrants(spec.RemoteGrants)
	return p
}

// GroupSpec is UserSpec for a Group.
func GroupSpec(spec *adminv1.GroupSpec) []error {
	var p problems
	p.grants(spec.Grants)
	p.remoteGrants(spec.RemoteGrants)
	p.atMost("external subjects", len(spec.ExternalSubjects), maxSubjects)
	for _, subject := range spec.ExternalSubjects {
		p.length("a subject's name", subject.Name, maxSubjectName)
	}
	return p
}

type problems []error

func (p *problems) grants(grants []adminv1.Grant) {
	p.atMost("grants", len(grants), MaxGrants)
	for _, grant := range grants {
		role := grant.Role + grant.ClusterRole
		if !roleName.MatchString(role) {
			*p = append(*p, fmt.Errorf("%.80q cannot name a role", role))
		}
		p.length("a role's name", role, maxRole)
		p.length("a grant's name", grant.Name, MaxGrantName)
		p.length("a grant's reason", grant.Reason, maxReason)
		p.atMost("namespaces in a grant", len(grant.Namespaces), MaxNamespaces)
		if selector := grant.NamespaceSelector; selector != nil {
			p.atMost("matchLabels in a selector", len(selector.MatchLabels), maxTerms)
			p.atMost("matchExpressions in a selector", len(selector.MatchExpressions), maxTerms)
			for _, term := range selector.MatchExpressions {
				p.atMost("values in a selector's expression", len(term.Values), maxValues)
			}
		}
	}
}

func (p *problems) length(of, text string, limit int) {
	if len(text) > limit {
		p.atMost("characters in "+of, utf8.RuneCountInString(text), limit)
	}
}

func (p *problems) atMost(what string, count, limit int) {
	if count > limit {
		*p = append(*p, fmt.Errorf("%d %s; the limit is %d", count, what, limit))
	}
}
