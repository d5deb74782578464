package main

import (
	"context"
	"fmt"

	"github.com/kuberoster/roster/hack/controlplane"
)

// startMember starts a second cluster, and joins it to the hub as "staging". The caller calls stop unless there is an error.
func startMember(ctx context.Context, hub *controlplane.ControlPlane) (stop func(), err error) {
	fmt.Println("\n# Join a second cluster")
	member, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return nil, err
	}
	var controller *controlplane.Process
	if err = member.Install(ctx); err == nil {
		controller, err = member.StartController(ctx)
	}
	if err != nil {
		member.Stop()
		return nil, err
	}
	stop = func() { controller.Kill(); member.Stop() }
	for _, s := range []step{
		{command: "kubectl roster cluster add staging --member-kubeconfig " + member.Kubeconfig, shows: "joined"},
		{command: "kubectl roster cluster list", shows: "staging"},
	} {
		fmt.Println("$", s.command)
		out, err := s.run(ctx, hub)
		if fmt.Print(out); err != nil {
			stop()
			return nil, err
		}
	}
	fmt.Printf("To look into it: kubectl --kubeconfig %s get ruser -A\n", member.Kubeconfig)
	return stop, nil
}
