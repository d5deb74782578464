package peers

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/when"
)

// kubeUser has the fields of every release: early ones have expiry, and later ones auth.
type kubeUser struct {
	header
	Spec struct {
		Roles []struct {
			Namespace   string `json:"namespace"`
			Role        string `json:"existingRole"`
			ClusterRole string `json:"existingClusterRole"`
		} `json:"roles"`
		ClusterRoles []struct {
			ClusterRole string `json:"existingClusterRole"`
		} `json:"clusterRoles"`
		Expiry string `json:"expiry"`
		Auth   *struct {
			Type        string `json:"type"`
			TTL         string `json:"ttl"`
			AutoRenew   bool   `json:"autoRenew"`
			RenewBefore string `json:"renewBefore"`
		} `json:"auth"`
	} `json:"spec"`
	Status struct {
		Phase      string `json:"phase"`
		ExpiryTime string `json:"expiryTime"`
	} `json:"status"`
}

const kubeUserDefaultTTL = "2160h"

func (r *reader) kubeUser(where string, manifest []byte) {
	user, ok := decode[kubeUser](r, where, manifest)
	if !ok {
		return
	}
	g := grants{report: &r.Report, where: where, origin: batch.Origin{Tool: "kubeuser", Object: user.Metadata.Name}}
	for _, entry := range user.Spec.ClusterRoles {
		g.clusterWide(entry.ClusterRole)
	}
	for _, entry := range user.Spec.Roles {
		if (entry.Role == "") == (entry.ClusterRole == "") {
			r.Refusef(where, "each entry of roles needs exactly one of existingRole and existingClusterRole")
			continue
		}
		g.in(role{role: entry.Role, clusterRole: entry.ClusterRole}, entry.Namespace)
	}
	if user.Spec.Auth != nil {
		r.Notef(where, "auth has no equivalent: Roster issues tokens, not certificates")
	}
	expiry, err := user.end(r.now)
	if err != nil {
		r.Refusef(where, "the certificate's end: %v", err)
	} else if expiry != nil {
		r.Notef(where, "the certificate is not renewed, so the User expires with it")
	}
	r.Users = append(r.Users, batch.User{
		Where: where, Name: user.Metadata.Name, Origin: g.origin, Grants: g.list, Expiry: expiry, Inactive: user.Status.Phase == "Expired",
	})
}

// end returns when the certificate ends, or nil if KubeUser renews it.
func (u kubeUser) end(now time.Time) (*batch.Expiry, error) {
	lifetime := u.Spec.Expiry
	if auth := u.Spec.Auth; auth != nil && !auth.AutoRenew {
		lifetime = cmp.Or(lifetime, auth.TTL, kubeUserDefaultTTL)
	}
	if lifetime == "" {
		return nil, nil
	}
	if u.Status.ExpiryTime != "" {
		end, err := when.Date(u.Status.ExpiryTime, time.UTC)
		return &batch.Expiry{At: &metav1.Time{Time: end}}, err
	}
	length, err := when.Duration(lifetime)
	if err != nil {
		return nil, err
	}
	start, relative := u.Metadata.CreationTimestamp.Time, false
	if start.IsZero() {
		start, relative = now, true
	}
	// Through text, so that the end is within the years that the API takes.
	end, err := when.Date(start.Add(length).UTC().Format(time.RFC3339), time.UTC)
	return &batch.Expiry{At: &metav1.Time{Time: end}, Relative: relative}, err
}
