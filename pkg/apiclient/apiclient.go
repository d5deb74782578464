// Package apiclient makes the generated clientset for programs that list or watch Users and Groups. Those
// travel only as JSON, which client-go reads slowly, and not at all if an author has nested it too deep.
package apiclient

import (
	"net/http"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
)

// NewWithKube also makes client-go's own clientset, which most callers need too.
func NewWithKube(config *rest.Config) (kubernetes.Interface, versioned.Interface, error) {
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	roster, err := New(config)
	return kube, roster, err
}

// New stands in for versioned.NewForConfig.
func New(config *rest.Config) (versioned.Interface, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &adminv1.SchemeGroupVersion
	config.NegotiatedSerializer = codecs{scheme.Codecs.WithoutConversion()}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return pruning{next} })
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return versioned.New(client), nil
}
