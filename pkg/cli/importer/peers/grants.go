package peers

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// role has exactly one of its fields set.
type role struct{ role, clusterRole string }

// grants gathers one object's bindings. A grant's name follows from what it gives, not from its place
// in the manifest, so that an end put on it later stays with it at the next import.
type grants struct {
	report *batch.Report
	where  string
	origin batch.Origin

	list   []adminv1.Grant
	byName map[string]int
	// namespaces are those that each role has by name, over all its grants.
	namespaces map[role]sets.Set[string]
}

var unsafeInName = regexp.MustCompile(`[^-A-Za-z0-9.]+`)

// add returns the grant of a role in a scope, which is "" for namespaces by name.
func (g *grants) add(r role, scope string) *adminv1.Grant {
	name, kind := r.clusterRole, ""
	if r.role != "" {
		name, kind = r.role, ":role"
	}
	prefix, suffix := g.origin.GrantPrefix(), kind+scope
	plain := strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "-.")
	if room := validation.MaxGrantName - len(prefix) - len(suffix); plain != name || plain == "" || len(plain) > room {
		hash := "_" + digest(name)
		plain = plain[:min(len(plain), room-len(hash))] + hash
	}
	name = prefix + plain + suffix
	i, found := g.byName[name]
	if !found {
		if g.byName == nil {
			g.byName = map[string]int{}
		}
		i, g.byName[name] = len(g.list), len(g.list)
		g.list = append(g.list, adminv1.Grant{Name: name, Role: r.role, ClusterRole: r.clusterRole})
	}
	return &g.list[i]
}

func digest(text string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))) }

func (g *grants) clusterWide(clusterRole string) {
	g.add(role{clusterRole: clusterRole}, ":cluster-wide").ClusterWide = true
	if clusterRole == "edit" || clusterRole == "admin" {
		g.report.Notef(g.where, `cluster-wide %s also reaches the directory, which makes an administrator; consider namespaces: ["*"]`, clusterRole)
	}
}

func (g *grants) in(r role, namespace string) {
	// To the other tools "*" is a namespace that does not exist. To Roster it is all of them.
	if len(kubevalidation.IsDNS1123Label(namespace)) > 0 {
		g.report.Notef(g.where, "%.80q is left out: it is not a namespace's name, so it gave no access", namespace)
		return
	}
	if g.namespaces == nil {
		g.namespaces = map[role]sets.Set[string]{}
	}
	if g.namespaces[r] == nil {
		g.namespaces[r] = sets.New[string]()
	}
	seen, scope := g.namespaces[r], ""
	if seen.Has(namespace) {
		return
	}
	if full := seen.Len() / validation.MaxNamespaces; full > 0 {
		scope = fmt.Sprintf(":%d", full+1)
	}
	seen.Insert(namespace)
	grant := g.add(r, scope)
	grant.Namespaces = append(grant.Namespaces, namespace)
}
