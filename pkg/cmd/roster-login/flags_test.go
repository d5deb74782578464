package main

import (
	"errors"
	"flag"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/klog/v2"
)

func parse(args string) (*options, error) {
	var o options
	flags := flag.NewFlagSet("roster-login", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.addFlags(flags)
	if err := flags.Parse(strings.Fields("--url=https://Login.example.com/ --cluster-url=https://api.example.com " + args)); err != nil {
		return nil, err
	}
	return &o, o.validate()
}

func TestDefaults(t *testing.T) {
	o, err := parse("--tls-cert-file=c --tls-key-file=k")
	if err != nil || o.url != "https://login.example.com" || !o.requireTOTP || o.tokenTTL != 15*time.Minute || o.sessionTTL != 12*time.Hour || len(o.trustedProxies) > 0 {
		t.Errorf("have %+v, %v", o, err)
	}
	if o, err := parse("--insecure-http --trusted-proxy=10.0.0.0/8,fd00::/8 --trusted-proxy=192.0.2.7/32"); err != nil || len(o.trustedProxies) != 3 {
		t.Errorf("have %+v, %v", o, err)
	}
}

func TestRefusesToLogBodies(t *testing.T) {
	flags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(flags)
	defer klog.CaptureState().Restore()
	o, err := parse("--insecure-http --kubeconfig=" + filepath.Join(t.TempDir(), "missing"))
	if err := errors.Join(err, flags.Set("v", "8")); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), o, nil); err == nil || !strings.Contains(err.Error(), "credentials in the log") {
		t.Errorf("have %v", err)
	}
}

func TestRefusedFlags(t *testing.T) {
	for args, want := range map[string]string{
		"":                                  "--tls-cert-file and --tls-key-file are required",
		"--tls-cert-file=c":                 "--tls-key-file are required",
		"--insecure-http --tls-cert-file=c": "cannot go with",
		"--insecure-http --url=http://example.com":  "https://HOST",
		"--insecure-http --cluster-url=":            "--cluster-url is required",
		"--insecure-http --token-ttl=5m":            "at least 10m",
		"--insecure-http --session-ttl=10m":         "at least --token-ttl",
		"--insecure-http --trusted-proxy=ingress":   "not a CIDR",
		"--insecure-http --trusted-proxy=0.0.0.0/0": "choose its own address",
	} {
		if _, err := parse(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: have %v, want %q", args, err, want)
		}
	}
}
