// Package notify posts messages to a Slack-compatible webhook. Nothing waits for it, and its URL, which is a
// secret, reaches no log or error.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/safetext"
)

const (
	timeout = 10 * time.Second
	// A message is tried again for this long, after pauses that double up to longestPause.
	patience     = time.Hour
	longestPause = time.Minute
	// perSender bounds the messages that wait on one person's account.
	perSender = 50
)

// Message is one line for the chat.
type Message struct {
	// Sender is whoever caused it. Senders take turns, so one's flood delays no other's message.
	Sender string
	// Text is shown as it is, whatever it holds.
	Text string
	// Path is a page of the login service to link to, if that runs.
	Path string

	queued time.Time
}

// Notifier delivers messages one at a time.
type Notifier struct {
	urlFile string
	client  *http.Client
	wake    chan struct{}

	mu      sync.Mutex
	turns   []string
	waiting map[string][]Message
}

// New checks the file with the webhook's URL. The file is read again for each message, so the URL can be replaced.
func New(urlFile string) (*Notifier, error) {
	n := &Notifier{urlFile: urlFile, wake: make(chan struct{}, 1), waiting: map[string][]Message{}}
	// A redirect would hand the URL to another host, as the referrer.
	n.client = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	_, err := n.address()
	return n, err
}

func (n *Notifier) address() (string, error) {
	if strings.Contains(n.urlFile, "://") {
		return "", errors.New("--notify-url-file takes a file that holds the URL, not the URL itself")
	}
	data, err := os.ReadFile(n.urlFile)
	if err != nil {
		return "", fmt.Errorf("--notify-url-file: %w", err)
	}
	address := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", fmt.Errorf("--notify-url-file: %s must hold one https URL and nothing else", n.urlFile)
	}
	return address, nil
}

// Post queues a message and returns at once.
func (n *Notifier) Post(m Message) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch waiting := n.waiting[m.Sender]; len(waiting) {
	case 0:
		n.turns = append(n.turns, m.Sender)
	case perSender:
		// The oldest goes: the newest is the one that may still need an answer.
		n.waiting[m.Sender] = waiting[1:]
		metrics.NotificationFailures.Inc()
	}
	m.queued = time.Now()
	n.waiting[m.Sender] = append(n.waiting[m.Sender], m)
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func (n *Notifier) next() (Message, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.turns) == 0 {
		return Message{}, false
	}
	sender := n.turns[0]
	m, rest := n.waiting[sender][0], n.waiting[sender][1:]
	if n.turns, n.waiting[sender] = n.turns[1:], rest; len(rest) > 0 {
		n.turns = append(n.turns, sender)
	} else {
		delete(n.waiting, sender)
	}
	return m, true
}

// Start delivers messages until stop is called, which waits for that. site returns the login service's URL, or "".
func (n *Notifier) Start(ctx context.Context, site func(context.Context) string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { n.run(ctx, site) })
	return func() { cancel(); running.Wait() }
}

func (n *Notifier) run(ctx context.Context, site func(context.Context) string) {
	for ctx.Err() == nil {
		if m, ok := n.next(); ok {
			lookup, cancel := context.WithTimeout(ctx, timeout)
			address := site(lookup)
			cancel()
			n.deliver(ctx, m, address)
			continue
		}
		select {
		case <-ctx.Done():
		case <-n.wake:
		}
	}
}

func (n *Notifier) deliver(ctx context.Context, m Message, site string) {
	text := escape(m.Text)
	if site != "" {
		text += "\n" + site + m.Path
	}
	for pause := time.Second; ; pause = min(2*pause, longestPause) {
		retryAfter, final, err := n.send(ctx, text)
		if err == nil || ctx.Err() != nil {
			return
		}
		metrics.NotificationFailures.Inc()
		final = final || time.Since(m.queued) > patience
		klog.FromContext(ctx).Error(err, "Posting a notification failed", "dropped", final)
		if final {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(cmp.Or(retryAfter, pause), longestPause)):
		}
	}
}

// payload is what Slack, Mattermost and their like all read.
type payload struct {
	Text        string `json:"text"`
	Markup      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// send makes one attempt. final means that another would fail too.
func (n *Notifier) send(ctx context.Context, text string) (retryAfter time.Duration, final bool, err error) {
	address, err := n.address()
	if err != nil {
		return 0, false, err
	}
	body, err := json.Marshal(payload{Text: text})
	if err != nil {
		return 0, true, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, true, withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.client.Do(request)
	if err != nil {
		return 0, false, withoutAddress(err)
	}
	defer response.Body.Close()
	code := response.StatusCode
	if code/100 == 2 {
		return 0, false, nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Without it, the caller's pause applies.
	// The body is left out, since some servers repeat the URL in it.
	return time.Duration(seconds) * time.Second, code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout,
		fmt.Errorf("the webhook answered with status %d", code)
}

// withoutAddress keeps only the kinds of cause that cannot quote the URL's path, or an answer that repeats it.
func withoutAddress(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	if os.IsTimeout(err) {
		return fmt.Errorf("the webhook did not answer within %s", timeout)
	}
	return errors.New("the webhook gave no HTTP answer")
}

var (
	// Slack gives a meaning to only these three.
	slack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Others also act on a bare @channel, and on a Markdown link. A space of no width breaks both up.
	mention = regexp.MustCompile(`(^|[^\pL\pN])@+|\]`)
)

func escape(text string) string {
	return slack.Replace(safetext.Line(mention.ReplaceAllString(text, "$0\u200b")))
}
