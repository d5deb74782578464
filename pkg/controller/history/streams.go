package history

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/review/history"
)

// Only someone with bind can add to the main stream without limit. Anyone else's spans are counted, or go
// to a stream that is emptied first.

// requestsPerDay is how many of one author's requests are entered in the main stream each day.
const requestsPerDay = 10

// streamOf picks the stream for a span that begins. home is the namespace of the User or Group that gives the
// target, or "" if none does. cause is the edit that explains the span, or nil.
func (r *recorder) streamOf(home string, key holding, terms history.Terms, began history.Change, cause *edit) history.Stream {
	switch {
	case home != r.policy.Directory && key.target.Namespace != "":
		return history.Minor
	case home != r.policy.Directory, cause != nil, began.Inexact:
		return history.Main
	case terms.Request != nil:
		return r.requestStream(terms.Request, began.At)
	}
	return history.Indirect
}

// dailyRequests has, for each author, when each of the day's requests first gave access.
type dailyRequests struct {
	day      time.Time
	byAuthor map[string]map[types.UID]time.Time
}

// requestStream picks the stream for a span that a request gives.
func (r *recorder) requestStream(request *history.Request, at time.Time) history.Stream {
	if day := at.Truncate(24 * time.Hour); day.After(r.requests.day) {
		r.requests = dailyRequests{day, map[string]map[types.UID]time.Time{}}
	}
	var author string
	if cached := r.caches.Request(request.UID); cached.AccessRequest != nil {
		author = cached.Spec.Author
	}
	if r.requests.byAuthor[author] == nil {
		r.requests.byAuthor[author] = map[types.UID]time.Time{}
	}
	today := r.requests.byAuthor[author]
	switch first, counted := today[request.UID]; {
	case !counted && len(today) < requestsPerDay:
		today[request.UID] = at
	case !counted, at.Sub(first) > remembered: // Namespaces can come and go under a request too.
		return history.Indirect
	}
	return history.Main
}
