// Package web is the login service's face on the network: the plugin's API and the page.
package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/seal"
	"github.com/kuberoster/roster/pkg/login/service"
)

const (
	maxBodyBytes   = 16 << 10
	maxHeaderBytes = 32 << 10
	readTimeout    = 10 * time.Second
	requestTimeout = 20 * time.Second
)

// Options are a handler's settings.
type Options struct {
	Service *service.Service
	// URL is where people reach the service. A request's Host header is never used in its place.
	URL string
	// TrustedProxies are the peers whose X-Forwarded-For counts.
	TrustedProxies []netip.Prefix
	// Key seals what a browser carries to a provider and back.
	Key *seal.Key
	// PluginURL is where people get the plugin, and CA the PEM of the service's private CA. Either may be empty.
	PluginURL string
	CA        []byte
}

type handler struct {
	Options
	mux         *http.ServeMux
	crossOrigin *http.CrossOriginProtection
	repeats     *repeats
	// links are the navigation, in order.
	links []link
}

// NewServer returns a server that a slow or long request cannot tie up.
func NewServer(options Options) *http.Server {
	h := &handler{Options: options, mux: http.NewServeMux(), crossOrigin: http.NewCrossOriginProtection(), repeats: newRepeats()}
	// Neither probe asks the API server: every replica would fail together, and none is better restarted.
	for _, probe := range []string{"GET /healthz", "GET /readyz"} {
		h.mux.HandleFunc(probe, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	}
	h.routeAPI()
	h.routeAssets()
	h.routeSignIn()
	h.routeProviders()
	h.routeInvites()
	h.routeTerminal()
	h.routeAccount()
	h.routeRequests()
	return &http.Server{
		Handler:        h,
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   2 * requestTimeout,
		IdleTimeout:    2 * time.Minute,
		HTTP2:          &http.HTTP2Config{MaxConcurrentStreams: 100, MaxReadFrameSize: maxBodyBytes},
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	header.Set("Strict-Transport-Security", "max-age=31536000")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// An invite's path is secret. With no-referrer, older browsers would send their own forms as Origin: null.
	header.Set("Referrer-Policy", "strict-origin")

	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	h.mux.ServeHTTP(w, r)
}

// admit returns who is calling, and an error if the request came from another site's page.
func (h *handler) admit(r *http.Request, origin session.Origin) (*service.Caller, error) {
	caller := &service.Caller{Address: clientAddress(r, h.TrustedProxies), Origin: origin}
	if h.crossOrigin.Check(r) != nil {
		return caller, service.Refuse(protocol.Forbidden, "CrossOrigin", "the request came from another site")
	}
	return caller, nil
}

// clientAddress walks X-Forwarded-For back from the peer for as long as each hop is a trusted proxy.
// Whatever lies further left, the client wrote.
func clientAddress(r *http.Request, trusted []netip.Prefix) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		from := parseAddress(strings.TrimSpace(hop))
		if !from.IsValid() || !slices.ContainsFunc(trusted, func(proxy netip.Prefix) bool { return proxy.Contains(address) }) {
			break
		}
		address = from
	}
	return address
}

// parseAddress returns the zero Addr for what is no address. Some proxies add the port.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

func readForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	return nil
}

// unreadable replaces a parser's error, which could quote a password.
func unreadable(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return service.Refuse(protocol.TooLarge, "BodyTooLarge", "the request is larger than 16 KiB")
	}
	return service.Refuse(protocol.Invalid, "BadRequest", "the request's body could not be read")
}

var statuses = map[protocol.Kind]int{
	protocol.Invalid:     http.StatusBadRequest,
	protocol.Denied:      http.StatusUnauthorized,
	protocol.Ended:       http.StatusUnauthorized,
	protocol.Forbidden:   http.StatusForbidden,
	protocol.NotFound:    http.StatusNotFound,
	protocol.TooLarge:    http.StatusRequestEntityTooLarge,
	protocol.TooMany:     http.StatusTooManyRequests,
	protocol.Unavailable: http.StatusServiceUnavailable,
}
