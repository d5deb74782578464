package ledger

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// The stored list is a few ConfigMaps, each with up to pageSize lines of "namespace/name uid". With
// the longest names a page is a third of a ConfigMap's limit.
const (
	pagePrefix = "roster-ledger-"
	pageKey    = "serviceAccounts"
	pageSize   = 1000
)

type entry struct {
	name cache.ObjectName
	uid  types.UID
}

func decode(page *corev1.ConfigMap) []entry {
	var entries []entry
	for line := range strings.Lines(page.Data[pageKey]) {
		key, uid, _ := strings.Cut(strings.TrimSpace(line), " ")
		if namespace, name, ok := strings.Cut(key, "/"); ok && namespace != "" && uid != "" {
			entries = append(entries, entry{cache.NewObjectName(namespace, name), types.UID(uid)})
		}
	}
	return entries
}

func encode(entries []entry) map[string]string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.name.String() + " " + string(e.uid) + "\n")
	}
	return map[string]string{pageKey: text.String()}
}

// changedPages returns the pages to write so that they list exactly the wanted entries, which it
// consumes. An entry never moves, so a crash between two writes loses none. A page to delete has no
// data; one to create has no resourceVersion.
func changedPages(pages []*corev1.ConfigMap, wanted sets.Set[entry], owner metav1.OwnerReference) []*corev1.ConfigMap {
	slices.SortFunc(pages, func(a, b *corev1.ConfigMap) int { return strings.Compare(a.Name, b.Name) })
	kept, dropped := make([][]entry, len(pages)), make([]bool, len(pages))
	taken := sets.New[string]()
	for i, page := range pages {
		taken.Insert(page.Name)
		for _, e := range decode(page) {
			if wanted.Has(e) {
				wanted.Delete(e)
				kept[i] = append(kept[i], e)
			} else {
				dropped[i] = true
			}
		}
	}

	var changed []*corev1.ConfigMap
	missing := wanted.UnsortedList()
	write := func(page *corev1.ConfigMap, entries []entry, force bool) {
		room := min(len(missing), max(0, pageSize-len(entries)))
		if room == 0 && !force {
			return
		}
		entries, missing = append(entries, missing[:room]...), missing[room:]
		page = page.DeepCopy()
		page.OwnerReferences, page.Data = []metav1.OwnerReference{owner}, nil
		if len(entries) > 0 {
			page.Data = encode(entries)
		}
		changed = append(changed, page)
	}
	for i, page := range pages {
		write(page, kept[i], dropped[i])
	}
	for number := 0; len(missing) > 0; number++ {
		if name := pagePrefix + strconv.Itoa(number); !taken.Has(name) {
			labels := adminv1.DerivedLabels()
			labels[adminv1.LabelKind] = caches.LedgerKind
			write(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: adminv1.SystemNamespace, Name: name, Labels: labels}}, nil, true)
		}
	}
	return changed
}
