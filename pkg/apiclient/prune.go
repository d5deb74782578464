package apiclient

import (
	"io"
	"net/http"
)

// No schema reaches into metadata.managedFields, so whoever may write a User can nest it to the API
// server's limit. Go's JSON libraries all have that same limit, and a list or a watch adds a level: one
// such User would blind the informer and stop all revocation. Real objects end well above maxDepth.
const maxDepth = 64

// pruning empties the objects and arrays at maxDepth in every response.
type pruning struct{ next http.RoundTripper }

func (p pruning) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.next.RoundTrip(request)
	if err == nil {
		response.Body = &pruner{ReadCloser: response.Body}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport, to cancel a request.
func (p pruning) WrappedRoundTripper() http.RoundTripper { return p.next }

type pruner struct {
	io.ReadCloser
	depth             int
	inString, escaped bool
}

func (p *pruner) Read(data []byte) (kept int, err error) {
	for n := len(data); n > 0 && kept == 0 && err == nil; {
		n, err = p.ReadCloser.Read(data)
		for _, b := range data[:n] {
			if before := p.depth; min(before, p.step(b)) < maxDepth {
				data[kept] = b
				kept++
			}
		}
	}
	return kept, err
}

// step returns the depth after one more byte.
func (p *pruner) step(b byte) int {
	switch {
	case p.escaped:
		p.escaped = false
	case p.inString:
		p.inString, p.escaped = b != '"', b == '\\'
	case b == '"':
		p.inString = true
	case b == '{', b == '[':
		p.depth++
	case b == '}', b == ']':
		p.depth--
	}
	return p.depth
}
