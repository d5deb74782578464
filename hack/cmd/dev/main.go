// Command dev shows Roster at work on a throwaway control plane, and with -stay keeps it up.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kuberoster/roster/hack/controlplane"
)

func main() {
	stay := flag.Bool("stay", false, "Also start the login service, and keep everything running until interrupted.")
	member := flag.Bool("member", false, "Also start a second cluster, and join it to the first.")
	buildOnly := flag.Bool("build-only", false, "Only build the control plane, so that no test's time limit has to cover that.")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	_, err := controlplane.Binaries()
	if err == nil && !*buildOnly {
		err = run(ctx, *stay, *member)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, stay, member bool) error {
	fmt.Println("Building Roster and starting a control plane on loopback...")
	plugin, err := controlplane.Build("kubectl-roster")
	if err != nil {
		return err
	}
	cluster, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.Install(ctx); err != nil {
		return err
	}
	controller, err := cluster.StartController(ctx)
	if err != nil {
		return err
	}
	defer controller.Kill()

	if err := tell(ctx, cluster); err != nil {
		return fmt.Errorf("%w\nThe controller's log:\n%s", err, controller.Tail())
	}
	fmt.Println("\n# The controller's audit log for Alice")
	for line := range strings.Lines(controller.Log()) {
		if _, entry, _ := strings.Cut(line, "] "); strings.Contains(entry, "alice") {
			fmt.Print(entry)
		}
	}
	if member {
		stop, err := startMember(ctx, cluster)
		if err != nil {
			return err
		}
		defer stop()
	}
	if !stay {
		return controller.Stop()
	}

	login, err := startLogin(ctx, cluster)
	if err != nil {
		return err
	}
	defer login.Kill()
	fmt.Printf("\nThe cluster is up until you press Ctrl-C. In another terminal:\n\n  export KUBECONFIG=%s\n  export PATH=%s:%s:$PATH\n  kubectl get ruser -n roster-users\n\nThe controller's log is %s\n",
		cluster.Kubeconfig, cluster.Tools, filepath.Dir(plugin), controller.LogFile())
	select {
	case <-ctx.Done():
		return nil
	case <-controller.Done():
		return errors.New("the controller has stopped:\n" + controller.Tail())
	}
}
