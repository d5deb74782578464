package v1

import "k8s.io/apimachinery/pkg/types"

// RemoteGrant is a grant in member clusters. It gives nothing in the cluster where it is written.
type RemoteGrant struct {
	Grant `json:",inline"`

	// clusters are the names of MemberClusters, or globs in which * stands for any text. A glob also
	// covers the members that join later.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$`
	Clusters []string `json:"clusters"`
}

// Original is the User or Group on a hub that a copy was made from.
// +structType=atomic
type Original struct {
	// hub is the UID of the hub's roster-system namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Type=string
	Hub types.UID `json:"hub"`

	// uid is the original's UID. It is absent once the hub has emptied the copy.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Type=string
	UID types.UID `json:"uid,omitempty"`

	// accountUID is the UID of the original User's ServiceAccount. When that is replaced, so is the copy.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Type=string
	AccountUID types.UID `json:"accountUID,omitempty"`
}

// HubID returns the hub, or "" for what is not a copy.
func (o *Original) HubID() types.UID {
	if o == nil {
		return ""
	}
	return o.Hub
}
