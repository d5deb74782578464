package apiclient

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
)

// lenient refuses nothing that client-go accepts: one undecodable object would blind an informer.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// codecs are the stock ones, but for how they read: those pass over each watch event ten times.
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
	// Anything else would pass for an empty list.
	if wanted, _, err := scheme.Scheme.ObjectKinds(into); err == nil && kind.Kind != "" && kind.Kind != wanted[0].Kind {
		return nil, nil, fmt.Errorf("the server sent a %s, not a %s", kind.Kind, wanted[0].Kind)
	}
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
