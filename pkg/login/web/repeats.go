package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	repeatWindow = 10 * time.Second
	answersKept  = 1024
)

// repeats makes a form that is sent twice act once. On a double click the browser drops the first answer,
// so the second request gets a copy of it. A form takes part by a random field, which only its page has.
// The page's script stops most repeats, also those that would reach another replica.
type repeats struct {
	running  singleflight.Group
	finished *cache.LRUExpireCache
}

func newRepeats() *repeats { return &repeats{finished: cache.NewLRUExpireCache(answersKept)} }

// serve has act answer the visit, unless it repeats one that is under way or has just succeeded.
func (rs *repeats) serve(v *visit, act func() error) {
	if v.field("once") == "" {
		_ = act() // It has shown its error.
		return
	}
	w := v.w
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", v.r.URL, v.cookie(cookieName), v.r.PostForm.Encode())))
	shared, _, _ := rs.running.Do(key, func() (any, error) {
		if earlier, ok := rs.finished.Get(key); ok {
			return earlier, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(v.r.Context()), requestTimeout)
		defer cancel()
		recorded := &answer{header: http.Header{}, status: http.StatusOK}
		v.w, v.r = recorded, v.r.WithContext(ctx)
		if act() == nil {
			rs.finished.Add(key, recorded, repeatWindow)
		}
		return recorded, nil
	})
	recorded := shared.(*answer)
	maps.Copy(w.Header(), recorded.header.Clone())
	w.WriteHeader(recorded.status)
	_, _ = w.Write(recorded.Bytes())
}

// answer is a response that can be sent more than once.
type answer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }
