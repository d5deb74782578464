package web

import (
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (h *handler) routeTerminal() {
	h.sessionPage("GET "+protocol.PathTerminal, "ViewTerminal", func(v *visit) error { return v.showTerminal(nil) }, nil)
	h.sessionPage("POST "+protocol.PathTerminal, "AllowTerminal", (*visit).allowTerminal, (*visit).showTerminal)
}

type terminalView struct {
	protocol.Terminal
	// Self is the page's own address, SignedIn who the browser is, and Code set once it is to be pasted.
	Self, SignedIn, Code string
}

func (v *visit) terminal() (terminalView, error) {
	terminal, ok := protocol.ParseTerminal(v.r.URL.Query())
	if !ok {
		return terminalView{}, service.Refuse(protocol.Invalid, "BadRequest", "this link is cut short; copy all of it from your terminal")
	}
	return terminalView{Terminal: terminal, Self: terminal.Page(), SignedIn: v.login.User().Name}, nil
}

// showTerminal always asks, so that opening a link gives nothing away.
func (v *visit) showTerminal(problem error) error {
	view, err := v.terminal()
	if err == nil {
		render(v, "terminal", problem, view)
	}
	return err
}

func (v *visit) allowTerminal() error {
	view, err := v.terminal()
	if err != nil {
		return err
	}
	if view.User != "" && view.User != view.SignedIn {
		return service.Refuse(protocol.Forbidden, "WrongUser", "the terminal is waiting for someone else")
	}
	if view.Code, err = v.login.HandOver(v.r.Context(), view.Challenge, view.Device); err != nil {
		return err
	}
	if view.Port != 0 {
		v.onward(view.Callback(view.Code))
	} else {
		render(v, "terminal", nil, view)
	}
	return nil
}
