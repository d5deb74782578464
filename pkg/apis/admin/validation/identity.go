package validation

import (
	"fmt"
	"regexp"
	"strings"

	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const (
	maxIdentities = 16
	maxSubject    = 255
	maxClaims     = 16
	maxClaimValue = 512
)

var emailShape = regexp.MustCompile(`^[^@\s]+@[^@\s]+$`)

// Provider returns an error if a provider cannot have the name.
func Provider(name string) error {
	if len(kubevalidation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%.80q cannot name a provider: use lower-case letters and digits, with - between them, 63 at most", name)
	}
	return nil
}

// ParseIdentity reads an identity as people write it, and names it after its provider:
//
//	lena@example.com      an email
//	583231                a subject
//	tid=ID,oid=ID         claims
//	sub=TEXT              a subject that has @, = or a comma in it
func ParseIdentity(provider, text string) (adminv1.Identity, error) {
	identity := adminv1.Identity{Name: provider, Provider: provider}
	text = strings.TrimSpace(text)
	subject, isSubject := strings.CutPrefix(text, "sub=")
	switch {
	case isSubject:
		identity.Subject = subject
	case strings.Contains(text, "="):
		identity.Claims = map[string]adminv1.ClaimValue{}
		for pair := range strings.SplitSeq(text, ",") {
			name, value, _ := strings.Cut(pair, "=")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			if name == "" || value == "" || identity.Claims[name] != "" {
				return identity, fmt.Errorf("%.80q is not a list of different claims, such as repository_id=74,ref=refs/heads/main", text)
			}
			identity.Claims[name] = adminv1.ClaimValue(value)
		}
	case strings.Contains(text, "@"):
		identity.Email = text
	default:
		identity.Subject = text
	}
	var p problems
	if p.identities([]adminv1.Identity{identity}); len(p) > 0 {
		return identity, p[0]
	}
	return identity, nil
}

func (p *problems) identities(identities []adminv1.Identity) {
	p.atMost("identities", len(identities), maxIdentities)
	for _, identity := range identities {
		switch err := Provider(identity.Provider); {
		case err != nil:
			*p = append(*p, err)
		case identity.Email == "" && identity.Subject == "" && len(identity.Claims) == 0:
			*p = append(*p, fmt.Errorf("the identity at %s needs an email, a subject or claims", identity.Provider))
		case identity.Email != "" && !emailShape.MatchString(identity.Email):
			*p = append(*p, fmt.Errorf("%.80q is not one email address", identity.Email))
		}
		p.length("an identity's email", identity.Email, maxEmail)
		p.length("an identity's subject", identity.Subject, maxSubject)
		p.atMost("claims in an identity", len(identity.Claims), maxClaims)
		for _, value := range identity.Claims {
			p.length("a claim", string(value), maxClaimValue)
		}
	}
}
