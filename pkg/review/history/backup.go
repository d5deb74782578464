package history

import (
	"context"
	"fmt"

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

// Export returns the whole record, but for any page that cannot be read.
func Export(ctx context.Context, core corev1client.CoreV1Interface) (saved []Saved, err error) {
	err = List(ctx, core, func(name PageName, configMap *corev1.ConfigMap) {
		if _, damage := Unpack(name, configMap); damage == nil {
			saved = append(saved, Saved{configMap.Name, configMap.BinaryData[keyData]})
		}
	})
	return saved, err
}

// Check fails if a page of a backup cannot be read.
func Check(saved []Saved) error {
	for _, s := range saved {
		if _, err := s.unpack(); err != nil {
			return err
		}
	}
	return nil
}

func (s Saved) unpack() (*Page, error) {
	name, ok := ParsePageName(s.Name)
	if !ok {
		return nil, fmt.Errorf("%q is not the name of a page of history", s.Name)
	}
	return Unpack(name, &corev1.ConfigMap{BinaryData: map[string][]byte{keyData: s.Data}})
}

// Import stores the pages that the cluster lacks, or has an earlier version of, and counts them. They are
// named after the cluster that wrote them, so they never meet those that another is writing.
func Import(ctx context.Context, core corev1client.CoreV1Interface, saved []Saved, dryRun bool) (added int, err error) {
	configMaps := core.ConfigMaps(adminv1.SystemNamespace)
	for _, s := range saved {
		page, err := s.unpack()
		if err != nil {
			return added, err
		}
		configMap, err := configMaps.Get(ctx, s.Name, metav1.GetOptions{})
		absent := apierrors.IsNotFound(err)
		if absent {
			configMap = &corev1.ConfigMap{}
		} else if err != nil {
			return added, fmt.Errorf("restoring the history: %w", err)
		} else if there, err := Unpack(page.Name, configMap); err == nil && !there.Written.Before(page.Written) {
			continue
		}
		switch fill(configMap, page.Name, s.Data); {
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
