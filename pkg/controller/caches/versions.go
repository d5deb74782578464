package caches

import (
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
)

// WatchGap is how long a sync waits for the event of its own write, before it looks again. Say the watch
// is down, and someone deletes the object meanwhile: then no event ever comes.
const WatchGap = 10 * time.Second

// Newer reports whether resource version a is after b. Both must be of one kind: each kind may have a
// store, and so a counter, of its own.
func Newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// Behind reports whether a cache has yet to see a write that returned the resource version.
func Behind(informer cache.SharedIndexInformer, version string) bool {
	return Newer(version, informer.GetStore().LastStoreSyncResourceVersion())
}

// SpecChanged reports whether an event is about more than status, labels and the like.
func SpecChanged[T object](before, after T) bool {
	var none T
	return before == none || after == none || before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		(before.GetDeletionTimestamp() == nil) != (after.GetDeletionTimestamp() == nil)
}
