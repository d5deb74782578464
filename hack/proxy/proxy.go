// Package proxy stands between a client and the test API server, on loopback, and misbehaves on request.
package proxy

import (
	"encoding/pem"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Faults are what the proxy does wrong.
type Faults struct {
	// Delay is added to every request.
	Delay time.Duration
	// Refuse is the share of requests that get a 429 or a 500 and never reach the server.
	Refuse float64
	// LoseReply is the share of writes that reach the server and whose reply is then dropped.
	LoseReply float64
	// Stall lists the resources whose watches deliver nothing for now.
	Stall []string
}

// Proxy is a running proxy.
type Proxy struct {
	server *httptest.Server

	mu       sync.Mutex
	rand     *rand.Rand
	faults   Faults
	changed  chan struct{}
	injected int
}

// Start runs a proxy to the server of target.
func Start(target *rest.Config, seed uint64) (*Proxy, error) {
	upstream, err := url.Parse(target.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(target))
	if err != nil {
		return nil, err
	}
	p := &Proxy{rand: rand.New(rand.NewPCG(seed, 1)), changed: make(chan struct{})}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		ModifyResponse: func(response *http.Response) error {
			if request := response.Request; request.URL.Query().Get("watch") == "true" {
				response.Body = p.slowed(response.Body, path.Base(request.URL.Path), request.Context().Done())
			}
			return nil
		},
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serve(w, r, forward) }))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	return p, nil
}

// Config returns a copy of config that goes through the proxy.
func (p *Proxy) Config(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Host, config.CAData = p.server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return config
}

// Set replaces the faults.
func (p *Proxy) Set(faults Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.faults, p.changed = faults, make(chan struct{})
}

// Injected counts the requests refused and the replies dropped.
func (p *Proxy) Injected() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.injected
}

// Stop ends the proxy and its connections.
func (p *Proxy) Stop() {
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Proxy) current() (Faults, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.faults, p.changed
}

func (p *Proxy) strikes(share float64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	strikes := p.rand.Float64() < share
	if strikes {
		p.injected++
	}
	return strikes
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	faults, _ := p.current()
	time.Sleep(faults.Delay)
	switch refused := p.strikes(faults.Refuse); {
	case refused && p.Injected()%2 == 0:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the proxy says to slow down", http.StatusTooManyRequests)
	case refused:
		http.Error(w, "the proxy says that it failed", http.StatusInternalServerError)
	case r.Method != http.MethodGet && p.strikes(faults.LoseReply):
		forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		forward.ServeHTTP(w, r)
	}
}

// slowed passes a watch on, holding each piece back while its resource is stalled.
func (p *Proxy) slowed(body io.ReadCloser, resource string, done <-chan struct{}) io.ReadCloser {
	return &slowBody{ReadCloser: body, hold: func() {
		for {
			faults, changed := p.current()
			if !slices.Contains(faults.Stall, resource) {
				return
			}
			select {
			case <-changed:
			case <-done:
				return
			}
		}
	}}
}

type slowBody struct {
	io.ReadCloser
	hold func()
}

func (b *slowBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.hold()
	return n, err
}
