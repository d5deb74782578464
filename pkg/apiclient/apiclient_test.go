package apiclient

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

// clients returns ours and the stock one, for a server that gives one answer to everything.
func clients(t *testing.T, status int, body string) (ours, stock adminclient.UserInterface) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL}
	fast, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return fast.AdminV1().Users("a"), versioned.NewForConfigOrDie(config).AdminV1().Users("a")
}

func user(spec string) string {
	return `{"apiVersion":"admin.kuberoster.io/v1","kind":"User","metadata":{"name":"alice","creationTimestamp":null,
		"managedFields":[{"manager":"m","fieldsV1":{"f:spec":{}}}]},"spec":{` + spec + `}}`
}

func TestAWatchReadsAsTheStockClientsDoes(t *testing.T) {
	event := func(kind watch.EventType, object string) string {
		return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", kind, object)
	}
	plain := event(watch.Added, user(`"isActive":false,"expiresAt":"2030-01-01T08:00:00.5+08:00","grants":[{"name":"g","namespaces":["a"]}]`))
	for name, c := range map[string]struct {
		stream string
		events int
	}{
		"several":            {plain + plain + event(watch.Deleted, user("")), 3},
		"larger than a read": {plain + event(watch.Modified, user(`"nickname":"`+strings.Repeat("爱", 100_000)+`"`)) + plain, 3},
		"cut short":          {plain + plain[:len(plain)/2], 1},
		"letter case":        {event(watch.Added, user(`"IsAdmin":true,"isadmin":true,"is_admin":true`)), 1},
		"odd text":           {event(watch.Added, user("\"nickname\":\"\xff\\ud800\",\"tel\":\"1\",\"tel\":\"2\",\"groups\":null")), 1},
		"an error":           {event(watch.Error, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}`), 1},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(client adminclient.UserInterface) (events []watch.Event) {
				watcher, err := client.Watch(t.Context(), metav1.ListOptions{})
				if err != nil {
					t.Fatal(err)
				}
				for event := range watcher.ResultChan() {
					events = append(events, event)
				}
				return events
			}
			ours, stock := clients(t, http.StatusOK, c.stream)
			got := read(ours)
			if diff := cmp.Diff(read(stock), got); diff != "" || len(got) != c.events {
				t.Errorf("%d events, want %d (-stock +ours):\n%s", len(got), c.events, diff)
			}
		})
	}
}

func TestARefusalKeepsItsCause(t *testing.T) {
	ours, _ := clients(t, http.StatusConflict, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"AlreadyExists","message":"taken","code":409}`)
	if _, err := ours.Get(t.Context(), "alice", metav1.GetOptions{}); !apierrors.IsAlreadyExists(err) || err.Error() != "taken" {
		t.Errorf("got %v", err)
	}
}

func TestAnotherKindIsNoEmptyList(t *testing.T) {
	ours, _ := clients(t, http.StatusOK, `{"kind":"Status","apiVersion":"v1","status":"Failure"}`)
	if _, err := ours.List(t.Context(), metav1.ListOptions{}); err == nil || !strings.Contains(err.Error(), "not a UserList") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongTypeIsAnError(t *testing.T) {
	ours, _ := clients(t, http.StatusOK, user(`"isActive":"no"`))
	if _, err := ours.Get(t.Context(), "alice", metav1.GetOptions{}); err == nil || !strings.Contains(err.Error(), "isActive") {
		t.Errorf("got %v", err)
	}
}
