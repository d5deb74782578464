package history

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Saved is a page as a backup holds it.
type Saved struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Export returns the whole record as it is stored. A page that this version cannot read may be a later one's.
func Export(ctx context.Context, core corev1client.CoreV1Interface) (saved []Saved, err error) {
	err = List(ctx, core, func(_ PageName, configMap *corev1.ConfigMap) {
		saved = append(saved, Saved{configMap.Name, configMap.BinaryData[keyData]})
	})
	return saved, err
}

// Check fails if a backup has something other than pages, which Import must not write.
func Check(saved []Saved) error {
	for _, s := range saved {
		if _, ok := ParsePageName(s.Name); !ok {
			return fmt.Errorf("%q is not the name of a page of history", s.Name)
		}
	}
	return nil
}

// written is zero for a page that cannot be read.
func written(name PageName, data []byte) time.Time {
	page, err := Unpack(name, &corev1.ConfigMap{BinaryData: map[string][]byte{keyData: data}})
	if err != nil {
		return time.Time{}
	}
	return page.Written
}

// Import stores the pages that the cluster lacks, or has an earlier version of, and counts them. They are
// named after the cluster that wrote them, so they never meet those that another is writing.
func Import(ctx context.Context, core corev1client.CoreV1Interface, saved []Saved, dryRun bool) (added int, err error) {
	if err := Check(saved); err != nil {
		return 0, err
	}
	configMaps := core.ConfigMaps(adminv1.SystemNamespace)
	for _, s := range saved {
		name, _ := ParsePageName(s.Name)
		configMap, err := configMaps.Get(ctx, s.Name, metav1.GetOptions{})
		absent := apierrors.IsNotFound(err)
		switch {
		case absent:
			configMap = &corev1.ConfigMap{}
		case err != nil:
			return added, fmt.Errorf("restoring the history: %w", err)
		case !written(name, s.Data).After(written(name, configMap.BinaryData[keyData])):
			continue
		}
		switch fill(configMap, name, s.Data); {
		case dryRun:
			err = nil
		case absent:
			_, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
		default:
			_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		}
		if err != nil {
			return added, fmt.Errorf("restoring the history: %w", err)
		}
		added++
	}
	return added, nil
}
