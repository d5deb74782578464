package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rgroup,categories=roster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.members`
// +kubebuilder:printcolumn:name="Resolved",type=string,JSONPath=`.status.conditions[?(@.type=="GrantsResolved")].status`
// +kubebuilder:printcolumn:name="Requests-From",type=string,priority=1,JSONPath=`.spec.requests.from`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// Group is a set of grants. Users in the same namespace join it by naming it in spec.groups.
type Group struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the members may do.
	// +optional
	// +kubebuilder:default={}
	Spec GroupSpec `json:"spec,omitzero"`

	// status is what the controller last saw. Nothing reads it to decide access.
	// +optional
	Status GroupStatus `json:"status,omitzero"`
}

// GroupSpec is what a Group's members may do.
type GroupSpec struct {
	// grants are the roles that every member holds, and where they apply.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Grants []Grant `json:"grants,omitempty"`

	// remoteGrants are roles in member clusters. They are refused outside the directory namespace.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	RemoteGrants []RemoteGrant `json:"remoteGrants,omitempty"`

	// copyOf is set by a hub on the copies that it keeps here. Only Users copied by the same hub
	// can be members of a copy.
	// +optional
	CopyOf *Original `json:"copyOf,omitempty"`

	// externalSubjects are identities from elsewhere, such as an OIDC group, that get the same grants.
	// +optional
	// +listType=map
	// +listMapKey=kind
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	ExternalSubjects []ExternalSubject `json:"externalSubjects,omitempty"`

	// requests lets people ask to be members for a time. It is refused outside the directory namespace.
	// +optional
	Requests *RequestRules `json:"requests,omitempty"`
}

// ExternalSubject is a user or group that the API server authenticates by other means.
type ExternalSubject struct {
	// kind is User or Group, as in an RBAC subject.
	// +kubebuilder:validation:Enum=User;Group
	// +kubebuilder:validation:MaxLength=5
	Kind string `json:"kind"`

	// name is the name as the API server sees it. It may not start with "system:".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('system:')",message="names that start with system: belong to Kubernetes"
	Name string `json:"name"`
}

// GroupStatus is what the controller last saw of a Group.
type GroupStatus struct {
	// observedGeneration is the metadata.generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// members counts the active Users whose membership has not ended.
	// +optional
	Members int64 `json:"members"`

	// conditions holds GrantsResolved: no grant is refused or names something missing.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true

// GroupList is a list of Groups.
type GroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Group `json:"items"`
}
