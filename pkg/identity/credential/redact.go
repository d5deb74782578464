package credential

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Redacted returns as much of a credential's data as WaysOf and InviteEnd read, and nothing secret.
// Its size is bounded, whatever the Secret holds.
func Redacted(secret *corev1.Secret) map[string][]byte {
	const mostKeys = 64
	kept := map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		entry := strings.HasPrefix(key, prefixLink) || strings.HasPrefix(key, prefixPasskey)
		if key == keyInviteHash || key == keyPasswordHash || key == keySeed && hasSeed(secret) || entry && len(kept) < mostKeys {
			kept[key] = nil
		}
	}
	if end := InviteEnd(secret); !end.IsZero() {
		kept[keyInviteExpires] = end.AppendFormat(nil, time.RFC3339)
	}
	return kept
}

// InviteEnd returns when the credential's invite expires, or zero if it has none.
func InviteEnd(secret *corev1.Secret) time.Time {
	end, _ := time.Parse(time.RFC3339, string(secret.Data[keyInviteExpires])) // An unreadable invite opens nothing.
	return end
}
