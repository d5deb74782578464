// Package apiclient makes the generated clientset with a faster decoder. Custom resources travel only as
// JSON, and client-go's own decoder passes over each watch event ten times.
package apiclient

import (
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
)

// New stands in for versioned.NewForConfigAndClient.
func New(config *rest.Config, httpClient *http.Client) (versioned.Interface, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &adminv1.SchemeGroupVersion
	config.NegotiatedSerializer = codecs{scheme.Codecs.WithoutConversion()}
	client, err := rest.RESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return versioned.New(client), nil
}

// lenient refuses nothing that client-go accepts: one undecodable object would blind an informer.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// codecs are the stock ones, but for how they read.
type codecs struct{ runtime.NegotiatedSerializer }

func (c codecs) SupportedMediaTypes() []runtime.SerializerInfo {
	info, _ := runtime.SerializerInfoForMediaType(c.NegotiatedSerializer.SupportedMediaTypes(), runtime.ContentTypeJSON)
	info.Serializer = serializer{info.Serializer}
	info.StreamSerializer = &runtime.StreamSerializerInfo{EncodesAsText: true, Serializer: info.Serializer, Framer: framer{info.StreamSerializer.Framer}}
	return []runtime.SerializerInfo{info}
}

type serializer struct{ runtime.Encoder }

func (serializer) Decode(data []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if into == nil {
		var kind metav1.TypeMeta
		err := json.Unmarshal(data, &kind, lenient)
		if err == nil {
			into, err = scheme.Scheme.New(kind.GroupVersionKind())
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if err := json.Unmarshal(data, into, lenient); err != nil {
		return nil, nil, err
	}
	kind := into.GetObjectKind().GroupVersionKind()
	return into, &kind, nil
}

type framer struct{ runtime.Framer }

func (framer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	return &frames{Closer: stream, decoder: jsontext.NewDecoder(stream, lenient)}
}

// frames reads one watch event at a time, with io.ErrShortBuffer for as long as some of it is left.
type frames struct {
	io.Closer
	decoder *jsontext.Decoder
	left    []byte
}

func (f *frames) Read(into []byte) (n int, err error) {
	if len(f.left) == 0 {
		if f.left, err = f.decoder.ReadValue(); errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, io.ErrUnexpectedEOF // Wrapped, it would make an informer list again and not resume.
		} else if err != nil {
			return 0, err
		}
	}
	n = copy(into, f.left)
	if f.left = f.left[n:]; len(f.left) > 0 {
		return n, io.ErrShortBuffer
	}
	return n, nil
}
