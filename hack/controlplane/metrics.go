package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Requests are the API server's own counts of requests for the resources that Roster and its peers use.
// Watches and token requests are in neither.
type Requests struct{ Writes, Reads int }

var counted = []string{
	"users", "groups", "accessrequests", "accessdecisions", "roles", "serviceaccounts", "secrets", "configmaps", "rolebindings", "clusterrolebindings", "namespaces", "events",
	"validatingadmissionpolicies", "validatingadmissionpolicybindings", "kubeconfigs", "rbacdefinitions",
}

// Requests returns the counts since the API server started.
func (c *ControlPlane) Requests(ctx context.Context) (Requests, error) {
	text, err := c.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return Requests{}, err
	}
	var requests Requests
	for series, value := range parseMetrics(text) {
		if !strings.HasPrefix(series, "apiserver_request_total{") || !slices.Contains(counted, label(series, "resource")) || label(series, "subresource") == "token" {
			continue
		}
		switch label(series, "verb") {
		case "WATCH":
		case "GET", "LIST":
			requests.Reads += int(value)
		default:
			requests.Writes += int(value)
		}
	}
	return requests, nil
}

// Scrape returns the value of each series, labels included, that a program serves at address/metrics.
func Scrape(address string) (map[string]float64, error) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/metrics gave %s", response.Status)
	}
	text, err := io.ReadAll(response.Body)
	return parseMetrics(text), err
}

func parseMetrics(text []byte) map[string]float64 {
	values := map[string]float64{}
	for line := range bytes.Lines(text) {
		if space := bytes.LastIndexByte(line, ' '); space > 0 && line[0] != '#' {
			if value, err := strconv.ParseFloat(string(bytes.TrimSpace(line[space:])), 64); err == nil {
				values[string(line[:space])] = value
			}
		}
	}
	return values
}

func label(series, name string) string {
	_, rest, _ := strings.Cut(series, ","+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}
