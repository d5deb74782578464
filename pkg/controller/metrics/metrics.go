// Package metrics holds the controller's Prometheus metrics. No label carries a name of anyone.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var (
	// NotificationFailures counts the posts to the chat that failed, and the messages that were dropped.
	NotificationFailures = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "roster_notification_failures_total", Help: "Posts to the chat that failed, and messages dropped because too many waited.",
	})

	syncs = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "roster_sync_total", Help: "Syncs by loop and result: success, retry (a cache was behind) or error.",
	}, []string{"loop", "result"})

	leaderDesc     = prometheus.NewDesc("roster_leader", "1 while this replica runs the loops.", nil, nil)
	blindDesc      = prometheus.NewDesc("roster_blind_seconds", "For how long this replica has been unable to watch the cluster; 0 while it can.", nil, nil)
	usersDesc      = prometheus.NewDesc("roster_users", "Users by state.", []string{"state"}, nil)
	policyDesc     = prometheus.NewDesc("roster_policy_installed", "1 while the admission policy is installed; at 0 no access is added.", nil, nil)
	requestsDesc   = prometheus.NewDesc("roster_requests", "Requests for access by state: waiting or active.", []string{"state"}, nil)
	breakGlassDesc = prometheus.NewDesc("roster_break_glass_requests", "Requests that needed no approval, and are active or ended in the last 15 minutes.", nil, nil)
	reachableDesc  = prometheus.NewDesc("roster_member_reachable", "1 while the hub can watch a member cluster.", []string{"member"}, nil)
	behindDesc     = prometheus.NewDesc("roster_member_behind_seconds", "Age of the oldest change that a member cluster has not confirmed.", []string{"member"}, nil)
	credentialDesc = prometheus.NewDesc("roster_member_credential_seconds", "Time left on the hub's credential for a member cluster.", []string{"member"}, nil)
	removalDesc    = prometheus.NewDesc("roster_oldest_pending_removal_seconds", "Age of the oldest removal of access that is still waiting.", nil, nil)
)

// Synced counts one sync.
func Synced(loop, result string) { syncs.WithLabelValues(loop, result).Inc() }

// State is what there is to report at one scrape.
type State struct {
	// Leading is false while this replica stands by. Then only BlindSeconds counts.
	Leading                   bool
	BlindSeconds              float64
	Active, Inactive, Expired int
	PolicyInstalled           bool
	OldestRemovalSeconds      float64
	Requests                  Requests
	Members                   []Member
}

// Member is the state of one member cluster.
type Member struct {
	Name                             string
	Reachable                        bool
	BehindSeconds, CredentialSeconds float64
}

// Requests counts requests for access.
type Requests struct{ Waiting, Active, BreakGlass int }

// Handler serves all metrics. Call it before making any queue or client, or theirs are not counted.
func Handler(state func() State) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(syncs, NotificationFailures, stateCollector(state), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registerClientGo(registry)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type stateCollector func() State

func (stateCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{leaderDesc, blindDesc, usersDesc, policyDesc, removalDesc, requestsDesc, breakGlassDesc, reachableDesc, behindDesc, credentialDesc} {
		out <- desc
	}
}

func (collect stateCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	state := collect()
	gauge(leaderDesc, bit(state.Leading))
	gauge(blindDesc, state.BlindSeconds)
	if !state.Leading {
		return
	}
	gauge(usersDesc, float64(state.Active), "active")
	gauge(usersDesc, float64(state.Inactive), "inactive")
	gauge(usersDesc, float64(state.Expired), "expired")
	gauge(policyDesc, bit(state.PolicyInstalled))
	gauge(removalDesc, state.OldestRemovalSeconds)
	gauge(requestsDesc, float64(state.Requests.Waiting), "waiting")
	gauge(requestsDesc, float64(state.Requests.Active), "active")
	gauge(breakGlassDesc, float64(state.Requests.BreakGlass))
	for _, member := range state.Members {
		gauge(reachableDesc, bit(member.Reachable), member.Name)
		gauge(behindDesc, member.BehindSeconds, member.Name)
		gauge(credentialDesc, member.CredentialSeconds, member.Name)
	}
}

func bit(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
