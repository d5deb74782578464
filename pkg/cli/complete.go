package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/safetext"
)

// Candidates lists what a word of the command line could be, given the arguments before it.
type Candidates func(ctx context.Context, args []string) ([]string, error)

// Complete makes a shell completion that stays silent on an error.
func Complete(candidates Candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		words, err := candidates(ctx, args)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		return slices.DeleteFunc(words, func(word string) bool {
			return !strings.HasPrefix(word, typed) || word != safetext.Line(word)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteArgs completes each argument from the Candidates at its position.
func CompleteArgs(positions ...Candidates) cobra.CompletionFunc {
	return Complete(func(ctx context.Context, args []string) ([]string, error) {
		if len(args) >= len(positions) {
			return nil, nil
		}
		return positions[len(args)](ctx, args)
	})
}

// CompleteFlag sets a flag's completion. It panics if there is no such flag.
func CompleteFlag(cmd *cobra.Command, name string, completion cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, completion); err != nil {
		panic(err)
	}
}

// UserNames are the Candidates for a User.
func (e *Env) UserNames(ctx context.Context, _ []string) ([]string, error) {
	return e.rosterNames(ctx, "users")
}

// GroupNames are the Candidates for a Group.
func (e *Env) GroupNames(ctx context.Context, _ []string) ([]string, error) {
	return e.rosterNames(ctx, "groups")
}

// NamesOf returns the names of a resource, in all namespaces, as Candidates.
func (e *Env) NamesOf(resource schema.GroupVersionResource) Candidates {
	return func(ctx context.Context, _ []string) ([]string, error) { return e.names(ctx, resource, "") }
}

func (e *Env) rosterNames(ctx context.Context, resource string) ([]string, error) {
	namespace, err := e.Namespace(ctx)
	if err != nil {
		return nil, err
	}
	return e.names(ctx, adminv1.SchemeGroupVersion.WithResource(resource), namespace)
}

func (e *Env) names(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]string, error) {
	clients, err := e.Clients()
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(clients.Config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
