package invite

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The ConfigMap in which the login service publishes its URL.
const (
	ConfigMapName = "roster-login"
	keyURL        = "url"
)

// ErrNoService means that no login service has published its URL in the namespace.
var ErrNoService = errors.New("no login service has started")

var hostShape = regexp.MustCompile(`^([a-z0-9]([-a-z0-9._]*[a-z0-9.])?|\[[0-9a-f:.]+\])(:[0-9]{1,5})?$`)

// ServiceURL returns a login service's URL in its one spelling, https://HOST[:PORT]. There is no path:
// whatever shared the service's origin could act for everyone who is signed in.
func ServiceURL(text string) (string, error) {
	if u, err := url.Parse(text); err == nil {
		host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
		if u.Scheme == "https" && hostShape.MatchString(host) && u.User == nil && strings.Trim(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == "" {
			return "https://" + host, nil
		}
	}
	// The text is not quoted, since it may be a mistyped link.
	return "", errors.New("the login service's URL must look like https://HOST[:PORT]")
}

// Publish records the service's URL in the directory, for NewIssuer.
func Publish(ctx context.Context, core corev1client.CoreV1Interface, directory, serviceURL string) error {
	configMap := corev1apply.ConfigMap(ConfigMapName, directory).WithLabels(adminv1.DerivedLabels()).WithData(map[string]string{keyURL: serviceURL})
	if _, err := core.ConfigMaps(directory).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: ConfigMapName, Force: true}); err != nil {
		return fmt.Errorf("publishing the service's URL in namespace %s: %w", directory, err)
	}
	return nil
}

// Published returns the URL that Publish recorded.
func Published(ctx context.Context, core corev1client.CoreV1Interface, namespace string) (string, error) {
	configMap, err := core.ConfigMaps(namespace).Get(ctx, ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", fmt.Errorf("%w for namespace %s: invites need roster-login, which serves the directory only (see docs/login.md)", ErrNoService, namespace)
	}
	if err != nil {
		return "", fmt.Errorf("finding the login service: %w", err)
	}
	serviceURL, err := ServiceURL(configMap.Data[keyURL])
	if err != nil {
		return "", fmt.Errorf("the ConfigMap %s/%s: %w", namespace, ConfigMapName, err)
	}
	return serviceURL, nil
}
