package clusters

import (
	"io"
	"net"
	"sync"
)

// relay passes connections on from one loopback port to another, until it is cut.
type relay struct {
	listener net.Listener
	mu       sync.Mutex
	cut      bool
	open     []net.Conn
}

func startRelay(to string) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.pass(conn, to)
		}
	}()
	return r, nil
}

func (r *relay) url() string { return "https://" + r.listener.Addr().String() }

func (r *relay) pass(near net.Conn, to string) {
	defer near.Close()
	r.mu.Lock()
	cut := r.cut
	r.open = append(r.open, near)
	r.mu.Unlock()
	if cut {
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near) // Either end may hang up.
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (r *relay) setCut(cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut = cut; cut {
		for _, conn := range r.open {
			conn.Close()
		}
		r.open = nil
	}
}
