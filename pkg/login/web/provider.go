package web

import (
	"fmt"
	"time"

	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
	"github.com/kuberoster/roster/pkg/login/seal"
	"github.com/kuberoster/roster/pkg/login/service"
)

const (
	// callbackPath is followed by the provider's name, so that one provider's answer cannot pass for another's.
	callbackPath = "/login/callback/"
	tripCookie   = cookieName + "-trip"
	tripLifetime = 10 * time.Minute
)

// trip is what a browser carries, sealed in a cookie, while it is away at a provider.
type trip struct {
	Flow provider.Flow
	Next string
	// Invite is the token of the invite that the person is accepting, if any.
	Invite string
}

func (h *handler) routeProviders() {
	h.page("GET "+callbackPath+"{provider}", "ReturnFromProvider", (*visit).comeBack, nil)
}

func (v *visit) leaveFor(name string, t trip) error {
	at, err := v.Service.Provider(name)
	if err != nil {
		return err
	}
	t.Flow = provider.NewFlow(v.URL + callbackPath + at.Name)
	address, err := at.AuthURL(v.r.Context(), t.Flow, v.field("again") != "")
	if err != nil {
		return service.ProviderError(at, err)
	}
	sealed, err := seal.Close(v.Key, callbackPath+at.Name, t, tripLifetime)
	if err != nil {
		return err
	}
	v.remember(tripCookie, sealed, tripLifetime)
	v.caller.Begun()
	v.onward(address)
	return nil
}

func (v *visit) comeBack() error {
	at, err := v.Service.Provider(v.r.PathValue("provider"))
	if err != nil {
		return err
	}
	// Only the browser that left has the cookie, so nobody can sign another in by a link.
	query := v.r.URL.Query()
	t, ok := seal.Open[trip](v.Key, callbackPath+at.Name, v.cookie(tripCookie))
	if !ok || query.Get("state") != t.Flow.State {
		return service.Refuse(protocol.Invalid, "BadState", "this sign-in is already over, took too long, or began in another browser; start again")
	}
	v.remember(tripCookie, "", 0)
	if refusal := query.Get("error"); refusal != "" {
		return service.ProviderError(at, fmt.Errorf("it answered %.40q", refusal))
	}

	var login *service.Login
	back := service.Return{Provider: at, Flow: t.Flow, Code: query.Get("code"), Device: v.device()}
	if t.Invite != "" {
		login, err = v.Service.AcceptAt(v.r.Context(), v.caller, t.Invite, back)
	} else {
		login, err = v.Service.SignInAt(v.r.Context(), v.caller, back)
	}
	if err != nil {
		return err
	}
	v.setTicket(login.Ticket())
	v.onward(t.Next)
	return nil
}
