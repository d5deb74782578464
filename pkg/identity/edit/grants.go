package edit

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Grants are both lists of a User or a Group. A name stands for one grant, in whichever list it is.
type Grants struct {
	Local  *[]adminv1.Grant
	Remote *[]adminv1.RemoteGrant
}

// UserGrants returns a User's lists.
func UserGrants(user *adminv1.User) Grants { return Grants{&user.Spec.Grants, &user.Spec.RemoteGrants} }

// GroupGrants returns a Group's lists.
func GroupGrants(group *adminv1.Group) Grants {
	return Grants{&group.Spec.Grants, &group.Spec.RemoteGrants}
}

// Names returns the names of the grants, this cluster's first.
func (g Grants) Names() []string { return GrantNames(slices.Concat(*g.Local, g.remoteAsPlain())) }

// HasRemote reports whether a remote grant has that name.
func (g Grants) HasRemote(name string) bool {
	return slices.Contains(GrantNames(g.remoteAsPlain()), name)
}

func (g Grants) remoteAsPlain() []adminv1.Grant {
	plain := make([]adminv1.Grant, len(*g.Remote))
	for i, grant := range *g.Remote {
		plain[i] = grant.Grant
	}
	return plain
}

// Put is PutGrant for a grant in member clusters or, with none, in this one. Moving a grant that is in
// force to other clusters needs overwrite.
func (g Grants) Put(grant adminv1.Grant, clusters []string, overwrite bool, now time.Time) (replaced bool, err error) {
	named := func(old adminv1.Grant) bool { return old.Name == grant.Name }
	plain := g.remoteAsPlain()
	local, remote := slices.IndexFunc(*g.Local, named), slices.IndexFunc(plain, named)
	moves := local >= 0 && len(clusters) > 0 && !access.Ended((*g.Local)[local].ExpiresAt, now) ||
		remote >= 0 && !sets.New(clusters...).Equal(sets.New((*g.Remote)[remote].Clusters...)) && !access.Ended(plain[remote].ExpiresAt, now)
	if moves && !overwrite {
		return false, fmt.Errorf("grant %s: %w", grant.Name, ErrDiffers)
	}

	if len(clusters) == 0 {
		if replaced, err = PutGrant(g.Local, grant, overwrite, now); err == nil && remote >= 0 {
			*g.Remote = slices.Delete(*g.Remote, remote, remote+1)
		}
		return replaced || moves, err
	}
	if replaced, err = PutGrant(&plain, grant, overwrite, now); err != nil {
		return false, err
	}
	i := slices.IndexFunc(plain, named)
	if i == len(*g.Remote) {
		*g.Remote = append(*g.Remote, adminv1.RemoteGrant{})
	}
	(*g.Remote)[i] = adminv1.RemoteGrant{Grant: plain[i], Clusters: clusters}
	*g.Local = slices.DeleteFunc(*g.Local, named)
	return replaced || moves, nil
}

// Drop removes a grant. If a manifest has put the name in both lists, both go.
func (g Grants) Drop(name string) error {
	if names := g.Names(); !slices.Contains(names, name) {
		return fmt.Errorf("no grant named %q (it has: %s)", name, listed(names))
	}
	*g.Local = slices.DeleteFunc(*g.Local, func(grant adminv1.Grant) bool { return grant.Name == name })
	*g.Remote = slices.DeleteFunc(*g.Remote, func(grant adminv1.RemoteGrant) bool { return grant.Name == name })
	return nil
}
