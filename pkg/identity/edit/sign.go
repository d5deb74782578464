package edit

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/identity/self"
)

// Caller returns a Client.Caller that asks the server once. If the server will not say, changes go
// unsigned: that must not stand in the way of a suspension.
func Caller(kube kubernetes.Interface) func(context.Context) string {
	var once sync.Once
	var username string
	return func(ctx context.Context) string {
		once.Do(func() {
			if who, err := self.Who(ctx, kube); err == nil {
				username = who.Username
			}
		})
		return username
	}
}

// signed returns a copy of the object that names the caller, for the history. What a dry run prints may
// end up in Git, so it names nobody.
func signed[T object[T]](ctx context.Context, c *Client, object T, isNew bool) T {
	object = object.DeepCopy()
	if isNew {
		delete(object.GetAnnotations(), author.Annotation)
	}
	if c.Mode == Store && c.Caller != nil {
		if username := c.Caller(ctx); username != "" {
			author.Sign(object, username, isNew)
		}
	}
	return object
}

func (p *patch) changesSpec() bool {
	return slices.ContainsFunc(p.operations, func(o operation) bool { return strings.HasPrefix(o.Path, "/spec/") })
}
