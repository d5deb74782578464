package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	"k8s.io/client-go/rest"
)

// Pods is a path that view allows in a namespace.
// It reads the server's cache, since a probe of access needs no wait for a consistent list.
func Pods(namespace string) string {
	return "/api/v1/namespaces/" + namespace + "/pods?resourceVersion=0"
}

// Secrets is a path that edit allows in a namespace and view does not.
func Secrets(namespace string) string { return "/api/v1/namespaces/" + namespace + "/secrets" }

// Nodes is a path that, of the stock roles, only cluster-admin allows.
const Nodes = "/api/v1/nodes"

// Status returns the HTTP status that a token gets for a GET of the path.
func (c *Cluster) Status(ctx context.Context, token, path string) (int, error) {
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Config.Host+path, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// Gets returns a check, for Eventually or Consistently, that a token gets one of the statuses.
func (c *Cluster) Gets(ctx context.Context, token, path string, statuses ...int) func() error {
	return func() error {
		status, err := c.Status(ctx, token, path)
		if err == nil && !slices.Contains(statuses, status) {
			return fmt.Errorf("GET %s gave %d, want %v", path, status, statuses)
		}
		return err
	}
}

// WaitStatus waits until a token gets one of the statuses for a GET of the path.
func (c *Cluster) WaitStatus(t testing.TB, token, path string, statuses ...int) {
	t.Helper()
	Eventually(t, c.Gets(t.Context(), token, path, statuses...))
}
