package service

import (
	"context"
	"errors"
	"net/netip"

	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/identity/session"
)

// Caller is who makes one request. The Service adds what it learns of them, for the audit line.
type Caller struct {
	Address netip.Addr
	// Origin is session.OriginLogin for the plugin and session.OriginBrowser for the page.
	Origin session.Origin

	// user is only ever the name of a real User: people type passwords into the wrong field.
	user, session string
	// subject is another session that the request made or ended.
	subject string
	// way is how the session began. identity is the account that a provider confirmed.
	way, identity string
	// detail adds to a refusal's reason, or names what was changed.
	detail string
	begun  bool
}

// Begun notes that the request only sent the browser to a provider, so that it is not logged as a success.
func (c *Caller) Begun() { c.begun = true }

// Audit logs the outcome of a request.
func (c *Caller) Audit(ctx context.Context, event string, err error) {
	outcome, details := "success", []any{"user", c.user, "session", c.session, "address", c.Address.String(), "via", string(c.Origin)}
	for _, field := range [][2]string{{"subject", c.subject}, {"way", c.way}, {"identity", c.identity}, {"detail", c.detail}} {
		if field[1] != "" {
			details = append(details, field[0], field[1])
		}
	}
	if c.begun {
		outcome = "begun"
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		outcome, details = "refused", append(details, "reason", refusal.Reason)
	}
	if _, bare := err.(*Refusal); err != nil && !bare { //nolint:errorlint // A wrapped Refusal has a cause to log.
		outcome, details = "error", append(details, "err", err)
	}
	klog.FromContext(ctx).Info("Audit", append([]any{"event", event, "outcome", outcome}, details...)...)
}
