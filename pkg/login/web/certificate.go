package web

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// reloadInterval bounds how often handshakes can make the service read its key pair.
const reloadInterval = time.Second

// TLSConfig serves the key pair in two files, and follows them when they change. While they do not make
// a pair, as in the middle of a renewal, it keeps the last that did.
func TLSConfig(logger klog.Logger, certFile, keyFile string) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate: %w", err)
	}
	var mu sync.Mutex
	current, loaded, broken := &first, time.Now(), false
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(loaded) >= reloadInterval {
				next, err := tls.LoadX509KeyPair(certFile, keyFile)
				if err == nil {
					current = &next
				} else if !broken {
					logger.Error(err, "Reloading the TLS certificate; keeping the last one")
				}
				loaded, broken = time.Now(), err != nil
			}
			return current, nil
		},
	}, nil
}
