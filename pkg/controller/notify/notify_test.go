package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
)

const secret = "/services/T0/B0/s3cret"

func notifierFor(t *testing.T, content string) (*Notifier, error) {
	file := filepath.Join(t.TempDir(), "url")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return New(file)
}

// chat stands in for the webhook. It gives each of the answers once, and then takes every message.
func chat(t *testing.T, answers ...http.HandlerFunc) (n *Notifier, run func() (log func() string), texts <-chan string) {
	received, script := make(chan string, 200), make(chan http.HandlerFunc, len(answers))
	for _, answer := range answers {
		script <- answer
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p payload
		if err := json.NewDecoder(r.Body).Decode(&p); err != nil || r.URL.Path != secret {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		select {
		case answer := <-script:
			answer(w, r)
		default:
			received <- p.Text
		}
	}))
	t.Cleanup(server.Close)
	n, err := notifierFor(t, "\ufeff"+server.URL+secret+"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	return n, func() func() string {
		logger := ktesting.NewLogger(t, ktesting.NewConfig(ktesting.BufferLogs(true)))
		t.Cleanup(n.Start(klog.NewContext(t.Context(), logger), func(context.Context) string { return "https://login.example" }))
		return logger.GetSink().(ktesting.Underlier).GetBuffer().String
	}, received
}

func TestPeoplesTextStaysText(t *testing.T) {
	n, run, texts := chat(t)
	run()
	n.Post(Message{Text: "<!channel> & <https://evil|x>\n@here @@all jo@example.com [a](b)", Path: "/requests/a-100"})
	want := "&lt;!channel&gt; &amp; &lt;https://evil|x&gt;\\n@\u200bhere @@\u200ball jo@example.com [a]\u200b(b)\nhttps://login.example/requests/a-100"
	if text := <-texts; text != want {
		t.Errorf("posted %q, want %q", text, want)
	}
}

func TestAFailingChatGetsTheMessageLaterAndTheLogNoURL(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, r.URL.Path, code)
		}
	}
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		arrives string
	}{
		"is down":   {status(http.StatusBadGateway), "first"},
		"throttles": {status(http.StatusTooManyRequests), "first"},
		"hangs":     {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "first"},
		"babbles": {func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprintln(conn, r.URL.Path)
				conn.Close()
			}
		}, "first"},
		"refuses":   {status(http.StatusNotFound), "second"},
		"redirects": {status(http.StatusTemporaryRedirect), "second"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, run, texts := chat(t, c.answer)
			n.client.Timeout = 2 * time.Second
			n.Post(Message{Text: "first"})
			n.Post(Message{Text: "second"})
			log := run()
			if text := <-texts; !strings.HasPrefix(text, c.arrives) {
				t.Errorf("%q arrived first", text)
			}
			if !strings.Contains(log(), "Posting a notification failed") || strings.Contains(log(), "s3cret") {
				t.Errorf("the log is:\n%s", log())
			}
		})
	}
}

func TestAFloodDelaysNobodyElse(t *testing.T) {
	n, run, texts := chat(t)
	for i := range 1000 {
		n.Post(Message{Sender: "eve", Text: fmt.Sprint("eve ", i)})
	}
	n.Post(Message{Sender: "alice", Text: "alice"})
	run()
	var first []string
	for range 3 {
		line, _, _ := strings.Cut(<-texts, "\n")
		first = append(first, line)
	}
	if want := []string{"eve 950", "alice", "eve 951"}; !slices.Equal(first, want) {
		t.Errorf("posted %q, want %q", first, want)
	}
}

func TestABadFileIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, content := range []string{"", "hooks.example" + secret, "ftp://hooks.example" + secret, "https://hooks.example" + secret + "\nmore"} {
		if _, err := notifierFor(t, content); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", content, err)
		}
	}
	if _, err := New("https://hooks.example" + secret); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a URL in place of the file: %v", err)
	}
}
