package members

import (
	"iter"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/controller/caches"
)

// progress is how far the handler of one kind has got. The newest version that it has handled does not tell:
// after a watch has broken, an informer lists again and hands the changes over by name, not by age.
type progress struct {
	mu sync.Mutex
	// versions has the version of each object that was handled last, and newest the newest of all.
	versions map[string]string
	newest   string
	// moved means that something was handled since version and count were set.
	moved   bool
	version string
	count   int64
}

func (p *progress) handled(object metav1.Object, deleted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.versions == nil {
		p.versions = map[string]string{}
	}
	version := object.GetResourceVersion()
	if p.versions[object.GetName()] = version; deleted {
		delete(p.versions, object.GetName())
	}
	if p.moved = true; p.newest == "" || caches.Newer(version, p.newest) {
		p.newest = version
	}
}

// reached returns a version up to which every change was handled, and how many objects there were then. It moves
// on only when the handler is level with the cache. If it is not, its next event brings another call.
func (p *progress) reached(cached iter.Seq[metav1.Object]) (version string, count int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.moved && p.isLevel(cached) {
		p.version, p.count, p.moved = p.newest, int64(len(p.versions)), false
	}
	return p.version, p.count
}

func (p *progress) isLevel(cached iter.Seq[metav1.Object]) bool {
	count := 0
	for object := range cached {
		if version, handled := p.versions[object.GetName()]; !handled || version != object.GetResourceVersion() {
			return false
		}
		count++
	}
	return count == len(p.versions)
}

// inDirectory reads the cache only when it is ranged over.
func inDirectory[T interface {
	cache.Object
	metav1.Object
}](informer cache.TypedSharedIndexInformer[T], directory string) iter.Seq[metav1.Object] {
	return func(yield func(metav1.Object) bool) {
		for _, object := range caches.List(informer) {
			if object.GetNamespace() == directory && !yield(object) {
				return
			}
		}
	}
}
