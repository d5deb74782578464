package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
)

// step is a command as a person would type it. The demo fails unless its output has shows, in which
// "|" separates alternatives.
type step struct {
	title, command, shows string
	refused               bool
}

var story = []step{
	{title: "Declare three people, a bot and their Groups", command: "kubectl apply -k artifacts/examples", shows: "alice created"},
	{command: "kubectl wait -n roster-users --for=condition=Ready ruser --all", shows: "condition met"},
	{command: "kubectl get -n roster-users ruser", shows: "alice@example.com"},
	{title: "They became ServiceAccounts and RBAC", command: "kubectl get -n roster-users serviceaccounts", shows: "alice"},
	{command: "kubectl get -n dev rolebindings -o wide", shows: "roster-users/alice"},
	{title: "Give Alice a kubeconfig with a short-lived token", command: "kubectl roster kubeconfig alice --device laptop > $ALICE"},
	{title: "She is allowed in dev, and refused in prod", command: "kubectl --kubeconfig $ALICE create configmap hello -n dev", shows: "created"},
	{command: "kubectl --kubeconfig $ALICE get configmaps -n prod", shows: "Forbidden", refused: true},
	{title: "Let her look at prod for four hours", command: "kubectl roster grant alice incident --cluster-role view --in prod --for 4h --reason INC-204"},
	{command: "kubectl --kubeconfig $ALICE get configmaps -n prod", shows: "kube-root-ca.crt"},
	{title: "Answer the auditor", command: "kubectl roster access alice", shows: "INC-204"},
	{command: "kubectl roster who-can get secrets -n dev | grep -E 'WHO|alice'", shows: "developers"},
	{title: "At night she needs more than a look, and asks for it", command: "kubectl roster request prod-admin --for 1h --reason INC-205 -o name --kubeconfig $ALICE > $REQUEST"},
	{title: "Bob, who is no administrator, approves", command: "kubectl roster kubeconfig bob > $BOB"},
	{command: "kubectl roster approve $(cat $REQUEST) --kubeconfig $BOB", shows: "is active (approved by bob)"},
	{command: "kubectl --kubeconfig $ALICE create configmap fix -n prod", shows: "created"},
	{command: "kubectl roster who-can create configmaps -n prod | grep -E 'WHO|alice'", shows: "approved by bob"},
	{title: "She is done before the hour is up", command: "kubectl roster end $(cat $REQUEST) --reason fixed --kubeconfig $ALICE", shows: "ended by alice"},
	{command: "kubectl --kubeconfig $ALICE get secrets -n prod", shows: "Forbidden", refused: true},
	{title: "Cut her off", command: "kubectl roster suspend alice"},
	// The API server answers 403 while her token is still in its cache, and 401 after that.
	{command: "kubectl --kubeconfig $ALICE get configmaps -n dev", shows: "Forbidden|Unauthorized", refused: true},
}

func tell(ctx context.Context, cluster *controlplane.ControlPlane) error {
	for _, s := range story {
		if s.title != "" {
			fmt.Printf("\n# %s\n", s.title)
		}
		fmt.Println("$", s.command)
		out, err := s.run(ctx, cluster)
		// A command can outrun the controller by a few milliseconds, which a person at a keyboard cannot.
		for tries := 0; err != nil && strings.Contains(s.command, "$ALICE get") && tries < 20; tries++ {
			time.Sleep(100 * time.Millisecond)
			out, err = s.run(ctx, cluster)
		}
		if fmt.Print(out); err != nil {
			return err
		}
	}
	return nil
}

func (s step) run(ctx context.Context, cluster *controlplane.ControlPlane) (string, error) {
	cmd := cluster.Command(ctx, "sh", "-c", s.command)
	cmd.Env = append(cmd.Env, "ALICE="+cluster.Dir+"/alice.kubeconfig", "BOB="+cluster.Dir+"/bob.kubeconfig", "REQUEST="+cluster.Dir+"/request")
	out, err := cmd.CombinedOutput()
	shown := slices.ContainsFunc(strings.Split(s.shows, "|"), func(text string) bool { return strings.Contains(string(out), text) })
	if (err != nil) != s.refused || !shown {
		return string(out), fmt.Errorf("%s: expected refused=%t and %q in the output", s.command, s.refused, s.shows)
	}
	return string(out), nil
}
