package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// IdentitySource is a value of --identity. No title is recognised by itself: whoever edits a file must
// not decide, unasked, who may sign in.
type IdentitySource struct {
	provider string
	// title is the column, or "" for each person's email. claim is what its cells hold, if that is a claim.
	title, claim string
	index        int
}

// ParseIdentitySources reads values such as "google", "github=GitHub ID" and "entra:oid=Object ID".
func ParseIdentitySources(values []string) ([]IdentitySource, error) {
	var sources []IdentitySource
	for _, value := range values {
		left, title, hasTitle := strings.Cut(value, "=")
		provider, claim, hasClaim := strings.Cut(strings.TrimSpace(left), ":")
		source := IdentitySource{provider: provider, title: strings.TrimSpace(title), claim: claim}
		if err := validation.Provider(provider); err != nil {
			return nil, fmt.Errorf("--identity: %w", err)
		}
		if (hasTitle || hasClaim) && source.title == "" || hasClaim && claim == "" {
			return nil, fmt.Errorf("--identity %q must be PROVIDER, PROVIDER=TITLE or PROVIDER:CLAIM=TITLE", value)
		}
		if slices.ContainsFunc(sources, func(earlier IdentitySource) bool { return earlier.provider == provider }) {
			return nil, fmt.Errorf("--identity names %s twice", provider)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// findIdentities looks for each source's column, which is then no longer unknown.
func (r *reader) findIdentities(sources []IdentitySource) {
	for _, source := range sources {
		if source.title != "" {
			var found []int
			for i, title := range r.header {
				if wanted := (choice{title: source.title}); wanted.names(title) || wanted.names(numbered(i)) {
					found = append(found, i)
				}
			}
			if len(found) != 1 || slices.ContainsFunc(r.layout[password], func(c column) bool { return c.index == found[0] }) {
				r.report.Refusef(place(r.table.Header), "--identity names %q, which must be one column of the header, and not a password", source.title)
				continue
			}
			source.index = found[0]
			r.layout[unknown] = slices.DeleteFunc(r.layout[unknown], func(c column) bool { return c.index == source.index })
		}
		r.identities = append(r.identities, source)
	}
}

func (r *reader) addIdentities(p *batch.User) {
	for _, source := range r.identities {
		switch identity, err := r.identity(source, p); {
		case err != nil:
			r.report.Refusef(r.where, "the identity at %s: %v", source.provider, err)
		case identity == nil:
			r.report.Notef(r.where, "the file gives no identity at %s", source.provider)
		default:
			p.Identities = append(p.Identities, *identity)
		}
	}
}

// identity returns nil for an empty cell.
func (r *reader) identity(source IdentitySource, p *batch.User) (*adminv1.Identity, error) {
	identity := &adminv1.Identity{Name: source.provider, Provider: source.provider}
	if source.title == "" {
		if identity.Email = cmp.Or(p.Email, p.Address); identity.Email == "" {
			return nil, nil
		}
		return identity, nil
	}
	text, err := clean(r.row.Cell(source.index), id)
	if err != nil || text == "" {
		return nil, err
	}
	if text, err = unrounded(text); err != nil {
		return nil, err
	}
	if source.claim != "" {
		identity.Claims = map[string]adminv1.ClaimValue{source.claim: adminv1.ClaimValue(text)}
		return identity, nil
	}
	*identity, err = validation.ParseIdentity(source.provider, text)
	return identity, err
}
