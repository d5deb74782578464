package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
)

func (h *handler) routeAPI() {
	describe := func(ctx context.Context, login *service.Login, err error) (protocol.Session, error) {
		if err != nil {
			return protocol.Session{}, err
		}
		return login.Describe(ctx), nil
	}
	h.mux.HandleFunc("POST "+protocol.PathInfo, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, h.Service.Info())
	})
	call(h, protocol.PathInvitation, "ViewInvite", func(r *http.Request, caller *service.Caller, in protocol.InviteToken) (protocol.Invitation, error) {
		return h.Service.Invitation(r.Context(), caller, in.Token)
	})
	call(h, protocol.PathAccept, "AcceptInvite", func(r *http.Request, caller *service.Caller, in protocol.Acceptance) (protocol.Session, error) {
		login, err := h.Service.Accept(r.Context(), caller, in)
		return describe(r.Context(), login, err)
	})
	call(h, protocol.PathSignIn, "SignIn", func(r *http.Request, caller *service.Caller, in protocol.SignIn) (protocol.Session, error) {
		login, err := h.Service.SignIn(r.Context(), caller, in)
		return describe(r.Context(), login, err)
	})
	call(h, protocol.PathRedeem, "RedeemCode", func(r *http.Request, caller *service.Caller, in protocol.Redemption) (protocol.Session, error) {
		login, err := h.Service.Redeem(r.Context(), caller, in)
		return describe(r.Context(), login, err)
	})
	call(h, protocol.PathJob, "SignInJob", func(r *http.Request, caller *service.Caller, in protocol.JobSignIn) (protocol.Session, error) {
		login, err := h.Service.SignInJob(r.Context(), caller, in)
		return describe(r.Context(), login, err)
	})
	h.mux.HandleFunc("POST /workload/{user}/kubeconfig", h.jobKubeconfig)
	sessionCall(h, protocol.PathDescribe, "Describe", func(ctx context.Context, login *service.Login, _ protocol.Empty) (protocol.Session, error) {
		return login.Describe(ctx), nil
	})
	sessionCall(h, protocol.PathToken, "Renew", func(ctx context.Context, login *service.Login, _ protocol.Empty) (protocol.Token, error) {
		return login.Renew(ctx)
	})
	sessionCall(h, protocol.PathMemberToken, "Renew", func(ctx context.Context, login *service.Login, in protocol.MemberName) (protocol.Token, error) {
		return login.MemberToken(ctx, in.Name)
	})
	sessionCall(h, protocol.PathAccess, "ViewAccount", func(ctx context.Context, login *service.Login, _ protocol.Empty) (protocol.Access, error) {
		return login.Access(ctx)
	})
	sessionCall(h, protocol.PathPassword, "ChangePassword", func(ctx context.Context, login *service.Login, in protocol.PasswordChange) (protocol.Session, error) {
		login, err := login.ChangePassword(ctx, in)
		return describe(ctx, login, err)
	})
	sessionCall(h, protocol.PathSignOut, "SignOut", func(ctx context.Context, login *service.Login, _ protocol.Empty) (protocol.Empty, error) {
		return protocol.Empty{}, login.SignOut(ctx)
	})
}

// jobKubeconfig is made for curl: it takes no body, and answers with the file itself.
func (h *handler) jobKubeconfig(w http.ResponseWriter, r *http.Request) {
	var config []byte
	caller, err := h.admit(r, session.OriginWorkload)
	if err == nil {
		config, err = h.Service.JobKubeconfig(r.Context(), caller, protocol.JobSignIn{User: r.PathValue("user"), Token: bearer(r)})
	}
	if caller.Audit(r.Context(), "SignInJob", err); err != nil {
		writeError(w, service.Public(err))
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(config)
}

// bearer returns the token of the Authorization header, whose scheme may be in any case.
func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// call routes one call of the API, and audits it however it ends.
func call[In, Out any](h *handler, path, event string, do func(*http.Request, *service.Caller, In) (Out, error)) {
	h.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		caller, err := h.admit(r, session.OriginLogin)
		if err == nil {
			err = readJSON(r, &in)
		}
		if err == nil {
			out, err = do(r, caller, in)
		}
		caller.Audit(r.Context(), event, err)
		if err != nil {
			writeError(w, service.Public(err))
			return
		}
		writeJSON(w, http.StatusOK, out)
	})
}

// sessionCall routes a call that needs a ticket. It never looks at cookies.
func sessionCall[In, Out any](h *handler, path, event string, do func(context.Context, *service.Login, In) (Out, error)) {
	call(h, path, event, func(r *http.Request, caller *service.Caller, in In) (out Out, err error) {
		login, err := h.Service.Resume(r.Context(), caller, bearer(r))
		if err != nil {
			return out, err
		}
		return do(r.Context(), login, in)
	})
}

func readJSON(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return unreadable(err)
	}
	return nil
}

func writeError(w http.ResponseWriter, public protocol.Error) {
	writeJSON(w, statuses[public.Kind], public)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Only a caller who has gone can make it fail.
}
