package bindings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
)

var (
	view  = access.Target{Namespace: "dev", Kind: access.KindClusterRole, Role: "view"}
	owner = metav1.OwnerReference{UID: "crd"}
)

func subjects(from, to int) (list []rbacv1.Subject) {
	for i := from; i < to; i++ {
		list = append(list, rbacv1.Subject{Name: fmt.Sprint(i)})
	}
	return list
}

func binding(suffix string, list []rbacv1.Subject) *rbacv1.RoleBinding {
	b := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Name: namePrefix(view) + suffix}, Subjects: list}
	repairMetadata(b, owner)
	return b
}

func expect(t *testing.T, changes []change, want ...string) {
	t.Helper()
	var have []string
	for _, ch := range changes {
		verb := map[verb]string{create: "create", update: "update", remove: "delete"}[ch.verb]
		have = append(have, fmt.Sprintf("%s %s: +%d -%d = %d", verb, strings.TrimPrefix(ch.binding.Name, "roster:clusterrole:view:"), len(ch.added), len(ch.removed), len(ch.binding.Subjects)))
	}
	if !slices.Equal(have, want) {
		t.Errorf("have %q, want %q", have, want)
	}
}

func TestAdditionsFillGapsAndMoveNobody(t *testing.T) {
	existing := []*rbacv1.RoleBinding{binding("0", subjects(0, 250)), binding("2", subjects(250, 490)), binding("stray", subjects(0, 1))}
	changes := planAdditions(existing, subjects(1000, 1300), view, owner)
	expect(t, changes, "update 2: +10 -0 = 250", "create 1: +250 -0 = 250", "create 3: +40 -0 = 40")
	if !slices.Equal(changes[0].binding.Subjects[:240], subjects(250, 490)) || len(existing[1].Subjects) != 240 {
		t.Error("subjects moved, or the cache's copy was changed")
	}
	expect(t, planAdditions(existing, nil, view, owner))

	existing[0].Labels = map[string]string{"theirs": "yes"}
	changes = planAdditions(existing, nil, view, owner)
	if expect(t, changes, "update 0: +0 -0 = 250"); len(changes[0].binding.Labels) != 3 || len(existing[0].Labels) != 1 {
		t.Errorf("the labels became %v", changes[0].binding.Labels)
	}
}

func TestRemovalsLeaveEachSubjectOnce(t *testing.T) {
	held := binding("3", subjects(90, 91))
	held.Finalizers = []string{"example.com/hold"}
	existing := []*rbacv1.RoleBinding{
		binding("0", slices.Concat(subjects(0, 3), subjects(0, 1))), binding("1", subjects(2, 5)), binding("2", subjects(5, 6)), held,
		binding("4", nil), binding("stray", subjects(0, 1)),
	}
	bound := locate(existing, view)
	expect(t, planRemovals(existing, func(subject rbacv1.Subject, in string) bool { return subject.Name != "90" && bound[subject] == in }),
		"update 0: +0 -0 = 3", "update 1: +0 -1 = 2", "update 3: +0 -1 = 0", "delete 4: +0 -0 = 0", "delete stray: +0 -1 = 0")
}
