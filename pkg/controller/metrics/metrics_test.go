package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/util/workqueue"
)

func TestAScrapeShowsTheStateOnlyWhileLeading(t *testing.T) {
	state := State{BlindSeconds: 7}
	handler := Handler(func() State { return state })
	scrape := func() string {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		return response.Body.String()
	}
	if text := scrape(); !strings.Contains(text, "\nroster_leader 0\n") || !strings.Contains(text, "\nroster_blind_seconds 7\n") || strings.Contains(text, "roster_users") {
		t.Errorf("a standby shows:\n%s", text)
	}

	state = State{Leading: true, Active: 3, Expired: 1, PolicyInstalled: true, OldestRemovalSeconds: 2.5}
	Synced("users", "retry")
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(workqueue.DefaultTypedControllerRateLimiter[int](), workqueue.TypedRateLimitingQueueConfig[int]{Name: "users"})
	defer queue.ShutDown()
	queue.Add(1)
	text := scrape()
	for _, line := range []string{
		"roster_leader 1", `roster_users{state="active"} 3`, `roster_users{state="expired"} 1`, "roster_policy_installed 1",
		"roster_oldest_pending_removal_seconds 2.5", `roster_sync_total{loop="users",result="retry"} 1`, `workqueue_depth{name="users"} 1`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("no line says %s", line)
		}
	}
}
