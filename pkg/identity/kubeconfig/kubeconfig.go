// Package kubeconfig builds the kubeconfigs that Roster hands out.
package kubeconfig

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Cluster is how to reach and recognise an API server from another machine.
type Cluster struct {
	Server string `json:"server"`
	// CA is PEM, or empty for the system's roots.
	CA            []byte `json:"certificateAuthorityData,omitempty"`
	TLSServerName string `json:"tlsServerName,omitempty"`
}

// ClusterOf returns the cluster that config talks to, with its CA embedded. A server that is not empty
// replaces the address. It never passes on insecure-skip-tls-verify or plain HTTP: a token sent that
// way could go to anyone.
func ClusterOf(config *rest.Config, server string) (Cluster, error) {
	config = rest.AnonymousClientConfig(config)
	if err := rest.LoadTLSFiles(config); err != nil {
		return Cluster{}, fmt.Errorf("reading the cluster's CA: %w", err)
	}
	cluster := Cluster{Server: server, CA: config.CAData}
	if server == "" {
		if config.Insecure {
			return Cluster{}, fmt.Errorf("the kubeconfig does not verify %s; give it the cluster's certificate-authority, or pass --cluster-url", config.Host)
		}
		cluster.Server, cluster.TLSServerName = config.Host, config.ServerName
	}
	if address, err := url.Parse(cluster.Server); err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return Cluster{}, fmt.Errorf("the cluster's address must look like https://HOST[:PORT]; pass one with --cluster-url")
	}
	return cluster, nil
}

// WithCAFile returns the cluster with the CA that --cluster-ca-file names, or as it is if path is "".
// An empty file means the system's roots. Only certificates are kept, since a key in the same file
// would go to everyone who gets a kubeconfig.
func (c Cluster) WithCAFile(path string) (Cluster, error) {
	if path == "" {
		return c, nil
	}
	var err error
	if c.CA, err = ReadCertificates(path); err != nil {
		return Cluster{}, fmt.Errorf("--cluster-ca-file: %w", err)
	}
	return c, nil
}

// ReadCertificates returns the certificates in a PEM file and nothing else, or nil if the file is empty.
func ReadCertificates(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	certificates, err := cert.ParseCertsPEM(data)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}

// Name names the cluster's entry. The digest tells apart clusters behind one host name, such as two
// on localhost.
func (c Cluster) Name() string {
	host := "cluster"
	if address, err := url.Parse(c.Server); err == nil && address.Hostname() != "" {
		host = address.Hostname()
	}
	digest := sha256.Sum256([]byte(c.Server + string(c.CA) + c.TLSServerName))
	return fmt.Sprintf("%s-%x", host, digest[:3])
}

// Entry returns the cluster as a kubeconfig holds it.
func (c Cluster) Entry() *clientcmdapi.Cluster {
	return &clientcmdapi.Cluster{Server: c.Server, CertificateAuthorityData: c.CA, TLSServerName: c.TLSServerName}
}

// New returns a kubeconfig with one context. Its entries are named so that those of other clusters and
// other Users merge with it without clashing.
func New(cluster Cluster, userNamespace, userName, defaultNamespace string, auth *clientcmdapi.AuthInfo) *clientcmdapi.Config {
	name := userName + "@" + cluster.Name()
	if userNamespace != adminv1.DefaultDirectory {
		name = userNamespace + "/" + name
	}
	return &clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{cluster.Name(): cluster.Entry()},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: auth},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: cluster.Name(), AuthInfo: name, Namespace: defaultNamespace}},
		CurrentContext: name,
	}
}

// DefaultNamespace picks the namespace that a User most likely works in: a tenant's own, else the
// first that a claim names exactly, else "default".
func DefaultNamespace(user *adminv1.User, directory string, claims []access.Claim) string {
	if user.Namespace != directory {
		return user.Namespace
	}
	for _, claim := range claims {
		for _, entry := range claim.Grant.Namespaces {
			if !access.IsGlob(entry) {
				return entry
			}
		}
	}
	return "default"
}
