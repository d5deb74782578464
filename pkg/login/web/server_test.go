package web

import (
	"bytes"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/login/logintest"
)

// pipeListener hands a server connections in memory, whose deadlines follow the fake clock.
type pipeListener chan net.Conn

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestSlowRequestsAreCutOff(t *testing.T) {
	for _, unfinished := range []string{"", "GET /login HTTP/1.1\r\n", "POST /api/v1/login HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"} {
		run(t, func(t *testing.T, f *fixture) {
			listener := make(pipeListener, 1)
			near, far := net.Pipe()
			listener <- far
			go func() { _ = f.server.Serve(listener) }()
			defer f.server.Close()
			logintest.Must(t, near.SetDeadline(time.Now().Add(12*time.Second)))
			_, err := io.WriteString(near, unfinished)
			logintest.Must(t, err)
			if _, err := io.ReadAll(near); err != nil {
				t.Errorf("%q holds its connection: %v", unfinished, err)
			}
			time.Sleep(time.Second) // The server lingers before it lets go.
		})
	}
}

func TestCertificateReloads(t *testing.T) {
	var certs, keys [2][]byte
	for i := range certs {
		var err error
		certs[i], keys[i], err = cert.GenerateSelfSignedCertKey("localhost", nil, nil)
		logintest.Must(t, err)
	}
	synctest.Test(t, func(t *testing.T) {
		certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
		if _, err := TLSConfig(klog.Background(), certFile, keyFile); err == nil {
			t.Error("started with no certificate")
		}
		logintest.Must(t, os.WriteFile(certFile, certs[0], 0o600))
		logintest.Must(t, os.WriteFile(keyFile, keys[0], 0o600))
		config, err := TLSConfig(klog.Logger{}, certFile, keyFile)
		logintest.Must(t, err)
		for _, change := range []struct {
			file          string
			data, serving []byte
		}{{certFile, certs[1], certs[0]}, {keyFile, keys[1], certs[1]}, {certFile, nil, certs[1]}} {
			logintest.Must(t, os.WriteFile(change.file, change.data, 0o600))
			time.Sleep(time.Second)
			served, err := config.GetCertificate(nil)
			if want, _ := pem.Decode(change.serving); err != nil || !bytes.Equal(served.Certificate[0], want.Bytes) {
				t.Errorf("the wrong certificate after %s changed: %v", filepath.Base(change.file), err)
			}
		}
	})
}
