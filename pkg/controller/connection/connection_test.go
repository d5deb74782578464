package connection

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

type answering int

func (status answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(status), Body: http.NoBody}, nil
}

func TestAnOutageEndsInAFreshStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Monitor
		get := func(status answering, url string) (closeBody func() error) {
			response, _ := m.Wrap(status).RoundTrip(httptest.NewRequest(http.MethodGet, url, nil)) //nolint:bodyclose // The caller closes it.
			return response.Body.Close
		}
		m.Expect(1)
		get(http.StatusOK, "/users")
		get(http.StatusForbidden, "/users?watch=true")
		if time.Sleep(time.Second); m.Blind() != time.Second {
			t.Errorf("with no watch, it has been blind for %s", m.Blind())
		}

		closeWatch := get(http.StatusOK, "/users?watch=true")
		down := time.Now().Add(time.Hour)
		back := down.Add(50 * time.Second)
		time.AfterFunc(time.Hour, func() { _ = closeWatch() })
		probes := 0
		err := m.AwaitOutage(t.Context(), func(context.Context) error {
			if probes++; time.Now().Before(back) {
				return errors.New("connection refused")
			}
			return nil
		})
		if late := time.Since(back); !errors.Is(err, ErrOutageOver) || late < 0 || late > probeEvery || probes > 127 || m.Blind() != time.Since(down) {
			t.Errorf("have %v, %s after the return, with %d probes and blind for %s", err, late, probes, m.Blind())
		}
	})
}
