package controlplane

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"
)

// The kernel gives outgoing connections and ":0" listeners ports from 32768 up, so it could give one of
// those away while a server is still starting, or restarting. It never hands out these.
const firstPort, portCount = 20000, 10000

// reserved keeps the locks reachable: the garbage collector would close their files.
var reserved struct {
	sync.Mutex
	locks []*flock.Flock
}

// ReserveAddress returns a loopback address that nothing listens on. No other call gets it, in this
// process or another, until this process ends.
func ReserveAddress() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return reserve(filepath.Join(cache, "roster", "ports"), firstPort, portCount)
}

func reserve(dir string, first, count int) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	reserved.Lock()
	defer reserved.Unlock()
	for _, offset := range rand.Perm(count) {
		port := strconv.Itoa(first + offset)
		lock := flock.New(filepath.Join(dir, port))
		if ours, err := lock.TryLock(); err != nil {
			return "", err
		} else if !ours {
			continue
		}
		reserved.locks = append(reserved.locks, lock)
		address := net.JoinHostPort("127.0.0.1", port)
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("no port from %d to %d is free", first, first+count-1)
}
