// Command bench times Roster, a direct writer and any peers, each on a fresh real control plane. It
// watches the cluster instead of trusting a controller, and takes request counts from the API server.
// It reads memory and CPU from /proc, so it needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	sizes           = flag.String("sizes", "1000,10000", "Numbers of people to compare the systems on. Empty for none.")
	runs            = flag.Int("runs", 3, "Runs of each system at each size. One that needs over 30 s to give access runs once.")
	servers         = flag.String("servers", "", "A folder with another release's kube-apiserver and kube-controller-manager.")
	syncing         = flag.Bool("sync", true, "Whether etcd waits for the disk at each write, as a real cluster's does.")
	limit           = flag.Duration("limit", 4*time.Minute, "When to give up on a system.")
	klumPath        = flag.String("klum", "", "Path of a klum binary with its client throttling lifted.")
	rbacManagerPath = flag.String("rbac-manager", "", "Path of an rbac-manager binary that listens only on --metrics-address.")
	definitionEach  = flag.Bool("definition-each", false, "Also time rbac-manager with a definition for each person, which takes minutes.")
	shapeNames      = flag.String("shapes", ".", "A regular expression for the other shapes to time Roster on. Empty for none.")
	idle            = flag.Duration("idle", 10*time.Second, "How long the shape named quiet watches an idle controller.")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	chosen, err := regexp.Compile(*shapeNames)
	if err != nil {
		return fmt.Errorf("-shapes: %w", err)
	}
	for size := range strings.FieldsSeq(strings.ReplaceAll(*sizes, ",", " ")) {
		people, err := strconv.Atoi(size)
		if err != nil || people < teams {
			return fmt.Errorf("-sizes: %q is not a number from %d up", size, teams)
		}
		if err := compare(ctx, people); err != nil {
			return err
		}
	}
	for _, shape := range shapes {
		if *shapeNames != "" && chosen.MatchString(shape.name) {
			var outcome string
			if err := onStage(ctx, func(s *stage) { outcome = shape.run(s) }); err != nil {
				return fmt.Errorf("%s: %w", shape.name, err)
			}
			fmt.Printf("%s: %s\n", shape.name, outcome)
		}
	}
	return nil
}
