package members

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// mirrorBudget is about how much of the hub's memory one member may take: enough for 30,000 people.
const mirrorBudget = 64 << 20

var errTooMuch = errors.New("the member has more Users, Groups and sessions than a hub keeps track of")

// held is what the hub remembers of one object in a member. It is never changed.
type held struct {
	uid        types.UID
	version    string
	generation int64
	deleting   bool
	// copy is nil for what is the member's own.
	copy *access.Copy
	// altered means that the spec has something that no copy has.
	altered bool
	// suspended means that the member has suspended the copy. The hub never does.
	suspended bool
	// confirmed means that the member's controller has taken away whatever this generation no longer gives.
	confirmed bool
	// problem is what that controller reports, such as a role that the member lacks.
	problem string
	// user is whose session it is, by the member's word.
	user string
	size int
}

func (h *held) isCopy() bool { return h != nil && h.copy != nil }
func (h *held) isOwn() bool  { return h != nil && h.copy == nil }

// read makes a record of an object that should be of a kind.
func read(kind string, object runtime.Object) (key, *held, error) {
	var k key
	var metadata metav1.ObjectMeta
	var conditions []metav1.Condition
	h := &held{}
	switch o := object.(type) {
	case *adminv1.User:
		k, metadata, conditions = key{kindUser, o.Name}, o.ObjectMeta, o.Status.Conditions
		if spec := o.Spec; spec.CopyOf != nil {
			h.copy = &access.Copy{Of: *spec.CopyOf, ExpiresAt: spec.ExpiresAt, Groups: spec.Groups, Grants: spec.Grants}
			spec.IsActive = ptr.To(ptr.Deref(spec.IsActive, true))
			h.suspended, h.altered = !*spec.IsActive, !equality.Semantic.DeepEqual(spec, h.copy.UserSpec(*spec.IsActive))
		}
	case *adminv1.Group:
		k, metadata, conditions = key{kindGroup, o.Name}, o.ObjectMeta, o.Status.Conditions
		if o.Spec.CopyOf != nil {
			h.copy = &access.Copy{Of: *o.Spec.CopyOf, Grants: o.Spec.Grants}
			h.altered = !equality.Semantic.DeepEqual(o.Spec, h.copy.GroupSpec())
		}
	case *corev1.Secret:
		k, metadata = key{kindSession, o.Name}, o.ObjectMeta
		if s := session.FromSecret(o); s != nil && o.Labels[session.LabelHub] != "" {
			k.name, h.copy = s.ID, &access.Copy{}
			if validation.IsName(s.User) {
				h.user = s.User
			}
		}
	}
	if k.kind != kind || !validation.IsName(k.name) {
		return k, nil, fmt.Errorf("the member sent something that is not a %s", kind)
	}
	h.uid, h.version, h.generation, h.deleting = metadata.UID, metadata.ResourceVersion, metadata.Generation, metadata.DeletionTimestamp != nil
	if h.copy != nil {
		h.readConditions(conditions)
	}
	encoded, err := json.Marshal(h.copy)
	h.size = 512 + 4*len(encoded) + len(k.name) + len(h.uid) + len(h.version) + len(h.problem) + len(h.user)
	return k, h, err
}

func (h *held) readConditions(conditions []metav1.Condition) {
	ready := meta.FindStatusCondition(conditions, adminv1.ConditionReady)
	if ready == nil || ready.ObservedGeneration != h.generation {
		return
	}
	h.confirmed = ready.Reason != adminv1.ReasonRevocationPending
	for _, condition := range conditions {
		passing := slices.Contains([]string{adminv1.ReasonPending, adminv1.ReasonInactive, adminv1.ReasonExpired}, condition.Reason)
		if condition.Status == metav1.ConditionFalse && !passing && h.problem == "" {
			h.problem = condition.Reason + ": " + condition.Message
		}
	}
}

// mirror is what a member holds, as far as the hub knows. An informer would keep whatever it is sent, without limit,
// and wait up to a minute after an outage.
type mirror struct {
	mu      sync.Mutex
	objects map[key]*held
	size    int
	// reached is, for each kind, the resourceVersion up to which lists and watches have told everything.
	reached map[string]string
	// written are the keys that the hub has written since the present list began. That list may be older.
	written map[key]bool
	// unsure has the writes that are under way, or that failed and may yet have been stored.
	unsure map[key]*access.Copy
}

func newMirror() *mirror {
	return &mirror{objects: map[key]*held{}, reached: map[string]string{}, unsure: map[key]*access.Copy{}}
}

// get returns nil if the member has nothing under the key.
func (m *mirror) get(k key) *held {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.objects[k]
}

func (m *mirror) keys() []key {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.objects))
}

// set needs m.mu. With nil it deletes.
func (m *mirror) set(k key, h *held) error {
	size := m.size
	if old := m.objects[k]; old != nil {
		size -= old.size
	}
	if h == nil {
		delete(m.objects, k)
	} else if size += h.size; size > mirrorBudget {
		return errTooMuch
	} else {
		m.objects[k] = h
	}
	m.size = size
	return nil
}

// observe takes in a watch's event, unless the answer to a write has already shown something newer.
func (m *mirror) observe(k key, h *held, deleted bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reached[k.kind] = h.version
	if old := m.objects[k]; old != nil && caches.Newer(old.version, h.version) {
		return nil
	}
	if deleted {
		h = nil
	}
	return m.set(k, h)
}

// beginList is followed by replace.
func (m *mirror) beginList() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.written = map[key]bool{}
}

// replace takes in a list, which it may change.
func (m *mirror) replace(kind, version string, listed map[key]*held) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	size := 0
	for k, h := range m.objects {
		if k.kind != kind || m.written[k] && caches.Newer(h.version, version) {
			listed[k] = h
		}
	}
	for _, h := range listed {
		size += h.size
	}
	if size > mirrorBudget {
		return errTooMuch
	}
	m.objects, m.size, m.reached[kind], m.written = listed, size, version, nil
	return nil
}

// writing notes that the member may hold c from now on.
func (m *mirror) writing(k key, c *access.Copy) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsure[k] = c
}

func (m *mirror) isUnsure(k key) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, unsure := m.unsure[k]
	return unsure
}

// answered takes in the answer to one of the hub's own requests: an object, or nil for none. was is what the mirror
// had before the request.
func (m *mirror) answered(k key, was, h *held) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.unsure, k); m.written != nil {
		m.written[k] = true
	}
	// The watch may have been quicker, and have gone further.
	now := m.objects[k]
	hasSuccessor := h == nil && now != nil && (was == nil || now.uid != was.uid)
	if hasSuccessor || h != nil && caches.Newer(m.reached[k.kind], h.version) {
		return nil
	}
	return m.set(k, h)
}

// possible returns every version of the copies of a kind that the member may hold now. With a name, only that one's.
func (m *mirror) possible(kind, name string) map[key][]*access.Copy {
	m.mu.Lock()
	defer m.mu.Unlock()
	keys := []key{{kind, name}}
	if name == "" {
		keys = slices.AppendSeq(slices.Collect(maps.Keys(m.objects)), maps.Keys(m.unsure))
	}
	copies := map[key][]*access.Copy{}
	for _, k := range keys {
		if k.kind != kind || copies[k] != nil {
			continue
		}
		if h := m.objects[k]; h.isCopy() {
			copies[k] = append(copies[k], h.copy)
		}
		if c := m.unsure[k]; c != nil {
			copies[k] = append(copies[k], c)
		}
	}
	return copies
}

// count returns how many copies of each kind there are.
func (m *mirror) count() map[string]int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := map[string]int64{}
	for k, h := range m.objects {
		if h.isCopy() {
			counts[k.kind]++
		}
	}
	return counts
}
