package caches

import (
	"cmp"
	"errors"

	"k8s.io/client-go/tools/cache"
)

// Watch calls changed for every object already in a cache, and then for every change. before is nil
// for a new object and after for a deleted one; an object replaced unseen has two different UIDs.
// Register handlers once all caches are full, so that they may read any of them.
func Watch[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], changed func(before, after T)) {
	watch(c, informer, true, changed)
}

// WatchChanges is Watch without the objects that are already there.
func WatchChanges[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], changed func(before, after T)) {
	watch(c, informer, false, changed)
}

// WatchEach is Watch for a handler that needs only the object: as it is now, or as it was last.
func WatchEach[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], changed func(T)) {
	Watch(c, informer, func(before, after T) { changed(cmp.Or(after, before)) })
}

// WatchSpec is WatchEach without the changes to status, labels and the like.
func WatchSpec[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], changed func(T)) {
	Watch(c, informer, func(before, after T) {
		if SpecChanged(before, after) {
			changed(cmp.Or(after, before))
		}
	})
}

func watch[T object](c *Caches, informer cache.TypedSharedIndexInformer[T], existing bool, changed func(before, after T)) {
	var none T
	registration, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerDetailedFuncs[T]{
		AddFunc: func(added T, wasThere bool) {
			if existing || !wasThere {
				changed(none, added)
			}
		},
		UpdateFunc: changed,
		DeleteFunc: func(deleted cache.DeletedObject[T]) {
			// Without a last state it was never in the cache, so nothing was built on it.
			if deleted.OptionalObj != none {
				changed(deleted.OptionalObj, none)
			}
		},
	})
	if err != nil {
		c.err = errors.Join(c.err, err)
		return
	}
	c.pending = append(c.pending, registration.HasSyncedChecker())
}
