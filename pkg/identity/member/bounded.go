package member

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	requestTimeout = 10 * time.Second
	// WatchSeconds is how long to ask a watch to last. One that outlasts it by requestTimeout is cut off.
	WatchSeconds = 30

	mostBytes = 4 << 20
	// mostValues bounds what an answer can grow to in memory: three bytes of JSON, "{},", decode to a whole struct.
	mostValues = 1 << 16
)

// ErrTooLarge means that an answer, or a watch as a whole, was cut off.
var ErrTooLarge = errors.New("the member's answer is too large")

// bounded limits each request in time, and each answer in size.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	limit := requestTimeout
	if request.URL.Query().Get("watch") == "true" {
		limit += WatchSeconds * time.Second
	}
	ctx, cancel := context.WithTimeout(request.Context(), limit)
	response, err := b.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = &body{ReadCloser: response.Body, cancel: cancel}
	// client-go would obey this ten times over. The callers have their own retries.
	response.Header.Del("Retry-After")

	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch class := response.StatusCode / 100; {
	case kind == runtime.ContentTypeJSON && class != 3:
		return response, nil
	case class >= 4 && response.StatusCode != http.StatusNotFound: // A proxy's 404 must not read as "it is gone".
		response.Body.Close()
		response.Body = http.NoBody
		return response, nil
	default: // A redirect would take the token along, and send the hub wherever the member likes.
		response.Body.Close()
		return nil, fmt.Errorf("the answer, with status %d, is not that of an API server", response.StatusCode)
	}
}

type body struct {
	io.ReadCloser
	cancel        context.CancelFunc
	bytes, values int
}

func (b *body) Read(into []byte) (int, error) {
	if b.bytes > mostBytes || b.values > mostValues {
		return 0, ErrTooLarge
	}
	n, err := b.ReadCloser.Read(into[:min(len(into), 32<<10)])
	b.bytes, b.values = b.bytes+n, b.values+bytes.Count(into[:n], []byte(","))
	return n, err
}

func (b *body) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
