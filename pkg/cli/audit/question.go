package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
)

// resourceType is what the API server's discovery says of a type.
type resourceType struct {
	schema.GroupResource
	clusterScoped bool
	subresources  []string
}

// unserved are types that RBAC checks and discovery does not list, by the verb that they go with.
// Without this, "impersonate users" would ask about Roster's Users.
var unserved = map[string][]schema.GroupResource{
	"impersonate": {{Resource: "users"}, {Resource: "groups"}, {Group: "authentication.k8s.io", Resource: "uids"}, {Group: "authentication.k8s.io", Resource: "userextras"}},
	"approve":     {{Group: "certificates.k8s.io", Resource: "signers"}},
	"sign":        {{Group: "certificates.k8s.io", Resource: "signers"}},
	"attest":      {{Group: "certificates.k8s.io", Resource: "signers"}},
}

// unlisted are subresources that RBAC checks and discovery does not list. The kubelet asks about those of nodes.
var unlisted = map[schema.GroupResource][]string{
	{Resource: "nodes"}: {"checkpoint", "configz", "healthz", "log", "metrics", "pods", "spec", "stats"},
}

// question turns the command line into the request that the API server would authorize.
func (o *whoCanOptions) question(verb, resource string) (review.Question, error) {
	namespace := *o.Flags.Namespace
	if namespace != "" && o.clusterWide {
		return review.Question{}, cli.Usagef("choose one of -n and --cluster-wide")
	}
	q := review.Question{Verb: verb, Namespace: namespace, Anywhere: namespace == "" && !o.clusterWide}
	kind := resourceType{clusterScoped: true}
	if strings.HasPrefix(resource, "/") {
		q.Path = resource
	} else {
		typeName, rest, _ := strings.Cut(resource, "/")
		var err error
		if kind, err = o.resolve(verb, strings.ToLower(typeName)); err != nil {
			return q, err
		}
		q.Group, q.Resource = kind.Group, kind.Resource
		q.Name, q.Subresource = kind.split(rest, o.subresource)
		if q.Subresource != "" && kind.subresources != nil && !slices.Contains(kind.subresources, q.Subresource) {
			o.Notef("Warning: the cluster serves no subresource %q of %s.", q.Subresource, kind)
		}
	}

	switch {
	case kind.GroupResource == schema.GroupResource{Resource: "namespaces"} && !slices.Contains([]string{"list", "watch", "create", "deletecollection"}, verb):
		// A request for one namespace counts as made inside it.
		if q.Name != "" {
			q.Namespace, q.Anywhere = q.Name, false
		}
	case verb == "bind": // It is checked in the namespace of the binding, for a ClusterRole too.
	case kind.clusterScoped:
		if namespace != "" {
			o.Notef("Warning: %s is in no namespace, so -n does not apply.", resource)
		}
		q.Namespace, q.Anywhere = "", false
	}
	return q, nil
}

// split reads what follows TYPE/. People write pods/exec as roles do, and secrets/db as kubectl does.
func (t resourceType) split(rest, subresourceFlag string) (name, subresource string) {
	switch {
	case subresourceFlag != "":
		return rest, subresourceFlag
	case slices.Contains(t.subresources, rest):
		return "", rest
	case t.Resource == "signers": // Their names hold a slash.
		return rest, ""
	}
	name, subresource, _ = strings.Cut(rest, "/")
	return name, subresource
}

func (o *whoCanOptions) resolve(verb, name string) (resourceType, error) {
	full, asked := schema.ParseResourceArg(name)
	for _, known := range unserved[verb] {
		if name == known.String() || name == known.Resource || name+"s" == known.Resource {
			return resourceType{GroupResource: known, clusterScoped: true}, nil
		}
	}
	if name == "*" {
		asked.Group = "*"
	}
	if asked.Resource == "*" {
		return resourceType{GroupResource: asked}, nil
	}
	mapper, err := o.Flags.ToRESTMapper()
	if err != nil {
		return resourceType{}, err
	}
	found, err := mapper.ResourceFor(asked.WithVersion(""))
	if meta.IsNoMatchError(err) && full != nil {
		found, err = mapper.ResourceFor(*full)
	}
	switch {
	case meta.IsNoMatchError(err) && asked.Group != "":
		o.Notef("Warning: the cluster serves no %s; this is what RBAC would say if it did.", asked)
		return resourceType{GroupResource: asked}, nil
	case meta.IsNoMatchError(err):
		return resourceType{}, fmt.Errorf("the cluster has no resource type %q; list them with: kubectl api-resources", name)
	case err != nil:
		return resourceType{}, err
	}
	return o.describe(found)
}

func (o *whoCanOptions) describe(resource schema.GroupVersionResource) (resourceType, error) {
	discovery, err := o.Flags.ToDiscoveryClient()
	if err != nil {
		return resourceType{}, err
	}
	list, err := discovery.ServerResourcesForGroupVersion(resource.GroupVersion().String())
	if err != nil {
		return resourceType{}, err
	}
	kind := resourceType{GroupResource: resource.GroupResource(), subresources: []string{"finalizers"}} // Admission checks it, for any type.
	kind.subresources = append(kind.subresources, unlisted[kind.GroupResource]...)
	for _, served := range list.APIResources {
		if served.Name == resource.Resource {
			kind.clusterScoped = !served.Namespaced
		} else if subresource, ok := strings.CutPrefix(served.Name, resource.Resource+"/"); ok {
			kind.subresources = append(kind.subresources, subresource)
		}
	}
	return kind, nil
}

func (o *whoCanOptions) resourceNames(context.Context, []string) ([]string, error) {
	discovery, err := o.Flags.ToDiscoveryClient()
	if err != nil {
		return nil, err
	}
	lists, err := discovery.ServerPreferredResources() // It returns what it could read along with an error.
	var names []string
	for _, list := range lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, served := range list.APIResources {
			names = append(names, schema.GroupResource{Group: group, Resource: served.Name}.String())
		}
	}
	return names, err
}
