// Package provider talks to the services that identify people and jobs: OpenID Connect issuers, GitHub,
// and the issuers of workloads' tokens. It says who someone is, never what they may do.
package provider

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/apis/admin/validation"
)

// Kind is the protocol that a provider speaks.
type Kind string

// The kinds.
const (
	OIDC     Kind = "OIDC"
	GitHub   Kind = "GitHub"
	Workload Kind = "Workload"
)

const (
	gitHubURL      = "https://github.com"
	timeout        = 8 * time.Second
	maxAnswerBytes = 1 << 20
)

// ErrUnavailable means that the provider gave no usable answer, so nothing is known of the caller.
var ErrUnavailable = errors.New("the provider is not available")

// Config is an entry of the --providers file.
type Config struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// DisplayName goes on the provider's button.
	DisplayName string `json:"displayName"`
	// Issuer is, for GitHub, the address of an Enterprise Server.
	Issuer           string `json:"issuer"`
	ClientID         string `json:"clientID"`
	ClientSecretFile string `json:"clientSecretFile"`
	CAFile           string `json:"caFile"`
}

// Provider is safe for concurrent use.
type Provider struct {
	Config
	http      *http.Client
	discovery discovery
}

// Load reads a --providers file. It contacts nobody, so a provider that is down cannot stop the service.
func Load(path string) ([]*Provider, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Providers []Config `json:"providers"`
	}
	if err := yaml.UnmarshalStrict(data, &file); err != nil {
		return nil, err
	}
	var providers []*Provider
	taken := map[string]bool{}
	for _, config := range file.Providers {
		if taken[config.Name] {
			return nil, fmt.Errorf("two providers are named %s", config.Name)
		}
		taken[config.Name] = true
		p, err := New(config)
		if err != nil {
			return nil, fmt.Errorf("provider %q: %w", config.Name, err)
		}
		providers = append(providers, p)
	}
	return providers, nil
}

// New checks a Config and returns its Provider.
func New(config Config) (*Provider, error) {
	if config.Kind == GitHub {
		config.Issuer, config.DisplayName = cmp.Or(config.Issuer, gitHubURL), cmp.Or(config.DisplayName, "GitHub")
	}
	config.DisplayName = cmp.Or(config.DisplayName, config.Name)
	if err := config.check(); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if config.CAFile != "" {
		roots, err := cert.NewPool(config.CAFile)
		if err != nil {
			return nil, fmt.Errorf("caFile: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	limit := rate.Inf
	if config.Kind == Workload {
		// Each token with an unknown signature makes the service ask for the keys again, and anyone can send one.
		limit = 1
	}
	return &Provider{Config: config, http: &http.Client{
		Transport:     guarded{next: transport, limiter: rate.NewLimiter(limit, 5)},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       timeout,
	}}, nil
}

func (c Config) check() error {
	if err := validation.Provider(c.Name); err != nil {
		return err
	}
	switch issuer, err := url.Parse(c.Issuer); {
	case c.Kind != OIDC && c.Kind != GitHub && c.Kind != Workload:
		return fmt.Errorf("kind must be %s, %s or %s", OIDC, GitHub, Workload)
	case err != nil || issuer.Scheme != "https" || issuer.Hostname() == "" || issuer.User != nil || issuer.RawQuery != "" || issuer.Fragment != "":
		return errors.New("issuer must look like https://HOST[/PATH]")
	case c.Kind == Workload && (c.ClientID != "" || c.ClientSecretFile != ""):
		return errors.New("a Workload provider takes no clientID or clientSecretFile: its tokens' audience is --url")
	case c.Kind == Workload:
		return nil
	case c.ClientID == "" || c.ClientSecretFile == "":
		return errors.New("clientID and clientSecretFile are required")
	}
	_, err := c.clientSecret()
	return err
}

// clientSecret is read at each use, so that it can be replaced while the service runs.
func (c Config) clientSecret() (string, error) {
	data, err := os.ReadFile(c.ClientSecretFile)
	if err != nil {
		return "", fmt.Errorf("clientSecretFile: %w", err)
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return "", errors.New("clientSecretFile is empty")
	}
	return string(data), nil
}

// guarded keeps to HTTPS whatever addresses a provider publishes, and bounds what its answers cost.
type guarded struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func (g guarded) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return nil, errors.New("the address is not HTTPS")
	}
	if err := g.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	response, err := g.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// unavailable keeps only the start of a cause, which may be a whole page of HTML.
func unavailable(cause error) error { return fmt.Errorf("%w: %.300s", ErrUnavailable, cause.Error()) }
