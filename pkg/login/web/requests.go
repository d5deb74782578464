package web

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/service"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// endPatience is how long the page waits for access to go, before it shows the request as still ending.
const endPatience = 5 * time.Second

func (h *handler) routeRequests() {
	h.mux.HandleFunc("GET /requests.css", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/requests.css") })
	route := func(pattern, event string, do func(*visit, *request.Desk) error, again func(*visit, *request.Desk, error) error) {
		h.sessionPage(pattern, event, func(v *visit) error { return v.atDesk(do) }, func(v *visit, problem error) error {
			return v.atDesk(func(v *visit, desk *request.Desk) error { return again(v, desk, problem) })
		})
	}
	route("GET /requests", "ViewRequests", func(v *visit, d *request.Desk) error { return v.showRequests(d, nil) }, (*visit).showRequests)
	route("POST /requests", "Ask", (*visit).ask, (*visit).showRequests)
	route("GET /requests/{id}", "ViewRequest", func(v *visit, d *request.Desk) error { return v.showRequest(d, nil) }, (*visit).showRequests)
	route("POST /requests/{id}", "Decide", (*visit).decide, (*visit).showRequest)
	h.links = append(h.links, link{Path: "/requests", Label: "Requests", Shown: func(v *visit) bool {
		return strings.HasPrefix(v.r.URL.Path, "/requests") || v.login.TakesPartInRequests(v.r.Context())
	}})
}

// atDesk acts with the person's own token, so that the API server decides, as it does for the plugin.
func (v *visit) atDesk(do func(*visit, *request.Desk) error) error {
	ctx := v.r.Context()
	config, err := v.login.APIConfig(ctx)
	if err != nil {
		return err
	}
	kube, roster, err := apiclient.NewWithKube(config)
	if err != nil {
		return err
	}
	desk, err := request.Connect(ctx, kube, roster.AdminV1(), v.login.User().Namespace, time.Now)
	if err == nil {
		err = do(v, desk)
	}
	if refusal, ok := errors.AsType[request.Refusal](err); ok {
		return service.Refuse(protocol.Invalid, "RequestRefused", refusal.Error())
	}
	return err
}

// requestView is a request for the templates. People's text is in it as a terminal would show it, so that no
// direction override can make one reason read as another.
type requestView struct {
	*request.Entry
	Reason, Length, Result string
}

func viewOf(e *request.Entry) requestView {
	return requestView{e, safetext.Line(e.Spec.Reason), when.Span(e.Duration()), safetext.Line(e.Outcome())}
}

func viewsOf(entries []*request.Entry) (views []requestView) {
	for _, e := range entries {
		views = append(views, viewOf(e))
	}
	return views
}

// askForm is the form for one Group, with what was typed into it if it was just refused.
type askForm struct {
	ID, Group, Longest   string
	Gives                []string
	Approvals            int
	ForOthers, Open      bool
	User, Length, Reason string
}

type requestsView struct {
	Waiting, Mine, Others []requestView
	Ask                   []askForm
}

func (v *visit) showRequests(desk *request.Desk, problem error) error {
	ctx := v.r.Context()
	overview, overviewErr := desk.Overview(ctx)
	own, ownErr := desk.Askable(ctx)
	others, othersErr := desk.Approvable(ctx)
	if err := errors.Join(overviewErr, ownErr, othersErr); err != nil {
		return err
	}
	view := requestsView{Waiting: viewsOf(overview.Waiting), Mine: viewsOf(overview.Mine), Others: viewsOf(overview.Others)}
	for _, group := range own {
		view.Ask = append(view.Ask, v.askForm("ask-", group, len(own) == 1 && len(view.Waiting) == 0))
	}
	for _, group := range others {
		form := v.askForm("give-", group, false)
		form.ForOthers = true
		view.Ask = append(view.Ask, form)
	}
	render(v, "requests", problem, view)
	return nil
}

func (v *visit) askForm(prefix string, group *adminv1.Group, open bool) askForm {
	rules := group.Spec.Requests
	form := askForm{
		ID: prefix + group.Name, Group: group.Name, Longest: request.Longest(group), Gives: request.Describe(group, time.Now()), Approvals: rules.Needed(),
		Open: open, Length: when.Span(min(time.Hour, time.Duration(rules.MaxDurationSeconds)*time.Second)),
	}
	if v.field("form") == form.ID {
		form.Open, form.User, form.Length, form.Reason = true, v.field("user"), v.field("for"), v.field("reason")
	}
	return form
}

func (v *visit) ask(desk *request.Desk) error {
	length, err := when.Duration(v.field("for"))
	if err != nil {
		return service.Refuse(protocol.Invalid, "BadDuration", "write the time like 30m, 4h or 90d")
	}
	e, err := desk.Ask(v.r.Context(), request.Wish{Group: v.field("group"), User: strings.TrimSpace(v.field("user")), Duration: length, Reason: v.field("reason")})
	if err == nil {
		v.redirect("/requests/" + e.Name)
	}
	return err
}

type oneRequestView struct {
	requestView
	Gives                       []string
	MayApprove, MayDeny, MayEnd bool
}

func (v *visit) showRequest(desk *request.Desk, problem error) error {
	e, err := desk.Get(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	view := oneRequestView{requestView: viewOf(e), MayApprove: desk.Check(e, adminv1.Approve) == nil}
	view.MayDeny = e.State.Phase == adminv1.RequestWaiting && desk.Check(e, adminv1.Deny) == nil
	view.MayEnd = !view.MayDeny && desk.Check(e, adminv1.End) == nil
	if view.Gives, err = desk.Gives(v.r.Context(), e); err != nil {
		return err
	}
	render(v, "request", problem, view)
	return nil
}

func (v *visit) decide(desk *request.Desk) error {
	ctx, verdict := v.r.Context(), adminv1.Verdict(v.field("form"))
	e, err := desk.Get(ctx, v.r.PathValue("id"))
	switch {
	case err != nil:
		return err
	case string(e.UID) != v.field("uid"):
		return service.Refuse(protocol.Invalid, "OtherRequest", "this is no longer the request that you were shown; read it again")
	case verdict != adminv1.Approve && verdict != adminv1.Deny && verdict != adminv1.End:
		return service.Refuse(protocol.Invalid, "BadVerdict", "approve, deny or end the request")
	}
	if e, err = desk.Decide(ctx, e, verdict, v.field("reason")); err != nil {
		return err
	}
	if verdict != adminv1.Approve && e.Verified() {
		// The verdict is stored, and the page says how far it has got.
		_, _ = desk.Await(ctx, e, endPatience, func(status *adminv1.AccessRequestStatus) bool { return status.Phase.Final() })
	}
	v.redirect("/requests/" + e.Name)
	return nil
}
