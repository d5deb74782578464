package kubeconfig

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.crt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnotherAddressWithItsOwnCA(t *testing.T) {
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer gateway.Close()
	gatewayCA := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}))
	callersCA, key, err := cert.GenerateSelfSignedCertKey("inside", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := ClusterOf(&rest.Config{Host: "https://inside", TLSClientConfig: rest.TLSClientConfig{CAData: callersCA}}, gateway.URL)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"": string(callersCA), file(t, string(key)+gatewayCA): gatewayCA, file(t, "\n"): ""} {
		got, err := cluster.WithCAFile(path)
		if err != nil || string(got.CA) != want {
			t.Fatalf("%q gave %v and the CA %q, want %q", path, err, got.CA, want)
		}
		if err := connect(got); (err == nil) != (want == gatewayCA) {
			t.Errorf("%q: connecting gave %v", path, err)
		}
	}
	for _, path := range []string{file(t, string(key)), filepath.Join(t.TempDir(), "missing")} {
		if _, err := cluster.WithCAFile(path); err == nil || !strings.Contains(err.Error(), "--cluster-ca-file") {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func connect(cluster Cluster) error {
	config, err := clientcmd.NewDefaultClientConfig(*New(cluster, "ns", "jo", "default", &clientcmdapi.AuthInfo{}), nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	response, err := client.Get(config.Host)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestClustersBehindOneAddressGetEntriesOfTheirOwn(t *testing.T) {
	// Bots' Secrets record the first name, so a change to it would replace each of their tokens.
	for serverName, want := range map[string]string{"": "gateway.example-897166", "east.example": "gateway.example-9e272f", "west.example": "gateway.example-0b0bd8"} {
		if name := (Cluster{Server: "https://gateway.example", CA: []byte("ca"), TLSServerName: serverName}).Name(); name != want {
			t.Errorf("%q: have %s, want %s", serverName, name, want)
		}
	}
}
