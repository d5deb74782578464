package edit

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
)

// Document is a User or Group whose spec is kept as it is stored, with the fields of later releases.
type Document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
}

// DeepCopy returns a copy that shares nothing.
func (d *Document) DeepCopy() *Document {
	return &Document{d.TypeMeta, *d.ObjectMeta.DeepCopy(), slices.Clone(d.Spec)}
}

// ListDocuments lists a resource, "users" or "groups", in every namespace.
func (c *Client) ListDocuments(ctx context.Context, resource string) ([]*Document, error) {
	list, err := send[struct {
		Items []*Document `json:"items"`
	}](ctx, c.Roster.AdminV1().RESTClient().Get().Resource(resource))
	return list.Items, err
}

// CreateDocument is CreateUser or CreateGroup for a Document.
func (c *Client) CreateDocument(ctx context.Context, resource string, document *Document) (*Document, error) {
	result, err := write(ctx, c, documents{c, resource, document.Namespace}, nil, document)
	return result.After, err
}

// ChangeDocument is ChangeGroup for a Document. It is for metadata: a User's spec needs ChangeUser.
func (c *Client) ChangeDocument(ctx context.Context, resource string, document *Document, change func(*metav1.ObjectMeta)) (Result[*Document], error) {
	return update(ctx, c, documents{c, resource, document.Namespace}, document, func(_, after *Document) error {
		change(&after.ObjectMeta)
		return nil
	})
}

type documents struct {
	*Client
	resource, namespace string
}

func (d documents) request(verb string) *rest.Request {
	return d.Roster.AdminV1().RESTClient().Verb(verb).Namespace(d.namespace).Resource(d.resource)
}

func (d documents) Get(ctx context.Context, name string, _ metav1.GetOptions) (*Document, error) {
	return send[Document](ctx, d.request("GET").Name(name))
}

func (d documents) Create(ctx context.Context, document *Document, options metav1.CreateOptions) (*Document, error) {
	body, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return send[Document](ctx, d.request("POST").VersionedParams(&options, scheme.ParameterCodec).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
}

func (d documents) Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, _ ...string) (*Document, error) {
	return send[Document](ctx, d.request("PATCH").Name(name).VersionedParams(&options, scheme.ParameterCodec).SetHeader("Content-Type", string(kind)).Body(patch))
}

func send[T any](ctx context.Context, request *rest.Request) (*T, error) {
	answer, result := new(T), request.Do(ctx)
	if err := result.Error(); err != nil {
		return answer, err
	}
	body, _ := result.Raw() // Its error is the one above.
	return answer, json.Unmarshal(body, answer)
}
