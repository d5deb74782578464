package bindings

import (
	"encoding/json"
	"maps"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// A binding records when each subject's access ends. Putting an end off is an addition, and needs the
// admission policy. Without the policy, the recorded end stands, also across a restart.

// end is a time in Unix seconds, or zero for never.
type end int64

// lastEnd is the last second of the year 9999. A time zone can put an expiresAt beyond it, where JSON cannot follow.
const lastEnd end = 253402300799

func endOf(until time.Time) end {
	if until.IsZero() {
		return 0
	}
	return min(end(until.Unix()), lastEnd)
}

func (e end) time() time.Time {
	if e == 0 {
		return time.Time{}
	}
	return time.Unix(int64(e), 0).UTC()
}

func (e end) before(other end) bool { return e != 0 && (other == 0 || e < other) }

// lapsed reports whether a recorded end has come although a later one is wanted.
func (e end) lapsed(wanted end, now time.Time) bool { return e.before(wanted) && !now.Before(e.time()) }

func endKey(subject rbacv1.Subject) string {
	if name, ok := userOf(subject); ok {
		return name.String()
	}
	return ":" + subject.Kind + ":" + subject.Name
}

// readEnds takes a spoiled record for none. The next sync writes it again.
func readEnds(binding *rbacv1.RoleBinding) (ends map[string]time.Time) {
	if text := binding.Annotations[adminv1.AnnotationEnds]; text != "" {
		_ = json.Unmarshal([]byte(text), &ends)
	}
	return ends
}

// recordEnds gives a binding that is about to be written the ends of its subjects: those in moved, and
// otherwise the ones that it had.
func recordEnds(binding *rbacv1.RoleBinding, moved map[rbacv1.Subject]end) error {
	had, ends := readEnds(binding), map[string]time.Time{}
	if len(had)+len(moved) > 0 {
		for _, subject := range binding.Subjects {
			e, isMoved := moved[subject]
			if !isMoved {
				e = endOf(had[endKey(subject)])
			}
			if e != 0 {
				ends[endKey(subject)] = e.time()
			}
		}
	}
	annotations := map[string]string{}
	maps.Copy(annotations, binding.Annotations)
	delete(annotations, adminv1.AnnotationEnds)
	if binding.Annotations = annotations; len(ends) == 0 {
		return nil
	}
	text, err := json.Marshal(ends)
	annotations[adminv1.AnnotationEnds] = string(text)
	return err
}
