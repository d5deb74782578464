package controlplane

import (
	"net"
	"runtime"
	"strconv"
	"testing"
)

// portOf returns the port of a reserved address, for a test to use as a range of one.
func portOf(t *testing.T) (string, int) {
	t.Helper()
	address, err := ReserveAddress()
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	if port < 1024 || port >= 32768 {
		t.Fatalf("%s is not below the ports that the kernel hands out", address)
	}
	return address, port
}

func TestAPortIsReservedOnce(t *testing.T) {
	want, port := portOf(t)
	dir := t.TempDir()
	if got, err := reserve(dir, port, 1); got != want || err != nil {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	runtime.GC()
	if got, err := reserve(dir, port, 1); err == nil {
		t.Errorf("%s was reserved twice", got)
	}
}

func TestAPortInUseIsPassedOver(t *testing.T) {
	address, port := portOf(t)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if got, err := reserve(t.TempDir(), port, 1); err == nil {
		t.Errorf("got %s, which is in use", got)
	}
}
