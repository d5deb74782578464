package metrics

import (
	"context"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"
)

// registerClientGo gives client-go's workqueue and request metrics their customary names.
func registerClientGo(registry prometheus.Registerer) {
	with, name := promauto.With(registry), []string{"name"}
	buckets := prometheus.ExponentialBuckets(0.001, 4, 9)
	gauge := func(metric, help string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: metric, Help: help}, name)
	}
	counter := func(metric, help string, labels []string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: metric, Help: help}, labels)
	}
	histogram := func(metric, help string, labels []string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: metric, Help: help, Buckets: buckets}, labels)
	}
	workqueue.SetProvider(queues{
		depth:      gauge("workqueue_depth", "Keys waiting."),
		unfinished: gauge("workqueue_unfinished_work_seconds", "Total age of the syncs in progress."),
		longest:    gauge("workqueue_longest_running_processor_seconds", "Age of the oldest sync in progress."),
		adds:       counter("workqueue_adds_total", "Keys added.", name),
		retries:    counter("workqueue_retries_total", "Keys added with a delay: retries and expiry timers.", name),
		waited:     histogram("workqueue_queue_duration_seconds", "How long keys waited.", name),
		worked:     histogram("workqueue_work_duration_seconds", "How long syncs took.", name),
	})
	r := requests{
		results: counter("rest_client_requests_total", "API requests by status code and method.", []string{"code", "method"}),
		latency: histogram("rest_client_request_duration_seconds", "How long API requests took.", []string{"verb"}),
	}
	clientmetrics.Register(clientmetrics.RegisterOpts{RequestResult: r, RequestLatency: r})
}

type requests struct {
	results *prometheus.CounterVec
	latency *prometheus.HistogramVec
}

func (r requests) Increment(_ context.Context, code, method, _ string) {
	r.results.WithLabelValues(code, method).Inc()
}

func (r requests) Observe(_ context.Context, verb string, _ url.URL, latency time.Duration) {
	r.latency.WithLabelValues(verb).Observe(latency.Seconds())
}

type queues struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	waited, worked             *prometheus.HistogramVec
}

func (q queues) NewDepthMetric(name string) workqueue.GaugeMetric {
	depth := q.depth.WithLabelValues(name)
	depth.Set(0) // After an outage, a new queue takes over the name.
	return depth
}

func (q queues) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.adds.WithLabelValues(name)
}

func (q queues) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return q.waited.WithLabelValues(name)
}

func (q queues) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return q.worked.WithLabelValues(name)
}

func (q queues) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.unfinished.WithLabelValues(name)
}

func (q queues) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.longest.WithLabelValues(name)
}

func (q queues) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.retries.WithLabelValues(name)
}
