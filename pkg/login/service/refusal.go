package service

import (
	"errors"

	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Refusal is an error with two texts: Public for the caller, and Reason for the audit log.
type Refusal struct {
	Public protocol.Error
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal. The reason is a constant, never the caller's text.
func Refuse(kind protocol.Kind, reason, message string) error {
	return &Refusal{Public: protocol.Error{Kind: kind, Message: message}, Reason: reason}
}

// Public returns all that a caller may know of an error.
func Public(err error) protocol.Error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Public
	}
	if errors.Is(err, password.ErrBusy) || errors.Is(err, errBusy) {
		return protocol.Error{Kind: protocol.Unavailable, Message: "the login service is busy; try again in a minute"}
	}
	return protocol.Error{Kind: protocol.Unavailable, Message: "the login service could not finish the request; try again, and tell an administrator if this lasts"}
}
