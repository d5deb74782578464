package provider

import (
	"maps"
	"slices"
	"strings"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Proof is what a provider has said of a person or a job.
type Proof struct {
	Issuer, Subject string
	// Name is for people to read. It proves nothing.
	Name string
	// Emails are those that the provider has verified. EmailsUnknown is why it could not be asked for them.
	Emails        []string
	EmailsUnknown error
	Claims        map[string]string
}

// EmailOf returns the address that an identity asks for, whether as its email or as a claim.
func EmailOf(identity adminv1.Identity) string {
	if identity.Email != "" {
		return identity.Email
	}
	return string(identity.Claims["email"])
}

// Fits reports whether the person is the one that an identity describes.
func (p *Proof) Fits(identity adminv1.Identity) bool {
	email := EmailOf(identity)
	verified := slices.ContainsFunc(p.Emails, func(own string) bool { return sameEmail(own, email) })
	return (email != "" || identity.Subject != "" || len(identity.Claims) > 0) &&
		(email == "" || verified) && (identity.Subject == "" || identity.Subject == p.Subject) && p.differingClaim(identity) == ""
}

func (p *Proof) differingClaim(identity adminv1.Identity) string {
	for _, name := range slices.Sorted(maps.Keys(identity.Claims)) {
		if want := string(identity.Claims[name]); want == "" || p.Claims[name] != want {
			return `claim "` + name + `"`
		}
	}
	return ""
}

// sameEmail ignores the case of ASCII letters only. Unicode's rules would take the Kelvin sign for a k.
func sameEmail(a, b string) bool {
	lower := func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}
	return strings.Map(lower, a) == strings.Map(lower, b)
}
