package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ruser,categories=roster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Nickname",type=string,JSONPath=`.spec.nickname`
// +kubebuilder:printcolumn:name="Email",type=string,JSONPath=`.spec.email`
// +kubebuilder:printcolumn:name="Admin",type=boolean,JSONPath=`.spec.isAdmin`
// +kubebuilder:printcolumn:name="Active",type=boolean,JSONPath=`.spec.isActive`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Resolved",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="GrantsResolved")].status`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.spec.expiresAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// User is a person or a bot. Its name is the username. Roster keeps a ServiceAccount of that name
// beside it and binds the ServiceAccount to the User's grants. A User holds nothing secret.
type User struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is who the User is and what the User may do. An empty spec gives an account with no access.
	// +optional
	// +kubebuilder:default={}
	Spec UserSpec `json:"spec,omitzero"`

	// status is what the controller last saw. Nothing reads it to decide access.
	// +optional
	Status UserStatus `json:"status,omitzero"`
}

// UserSpec is who a User is and what the User may do.
type UserSpec struct {
	// nickname is the name to show, in any script.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Nickname string `json:"nickname,omitempty"`

	// email is for people to read. It never authenticates anyone.
	// +optional
	// +kubebuilder:validation:MaxLength=254
	Email string `json:"email,omitempty"`

	// tel is a phone number, kept as typed.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Tel string `json:"tel,omitempty"`

	// password points at a Secret that holds the User's password for the login service. Leave it out
	// to let the person choose one by invite. The password itself never goes here.
	// +optional
	Password *Password `json:"password,omitempty"`

	// identities are the accounts at providers, and the jobs, that may sign in as the User at the login
	// service. They are refused outside the directory namespace.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Identities []Identity `json:"identities,omitempty"`

	// isAdmin makes the User a cluster-admin. It is refused outside the directory namespace.
	// +optional
	// +kubebuilder:default=false
	IsAdmin bool `json:"isAdmin,omitempty"`

	// isActive false suspends the User: the ServiceAccount, bindings and sessions go, and the grants
	// stay written down for a return. The default is true.
	// +optional
	// +kubebuilder:default=true
	IsActive *bool `json:"isActive,omitempty"`

	// expiresAt is when the User becomes as if inactive, such as 2030-01-01T00:00:00Z.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// groups are the Groups, in the User's namespace, whose grants the User also holds.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Groups []Membership `json:"groups,omitempty"`

	// grants are the User's own roles and where they apply. No grants means no access.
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

	// copyOf is set by a hub on the copies that it keeps here. The hub undoes any edit to a copy,
	// except isActive: false.
	// +optional
	CopyOf *Original `json:"copyOf,omitempty"`

	// kubeconfigSecret asks for a Secret beside the User with a kubeconfig that Roster keeps fresh.
	// It is meant for bots.
	// +optional
	KubeconfigSecret *KubeconfigSecret `json:"kubeconfigSecret,omitempty"`
}

// Password says where a declared password is kept.
type Password struct {
	// secretKeyRef selects a key of a Secret in the User's namespace.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// SecretKeyRef selects a key of a Secret in the same namespace.
type SecretKeyRef struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// key is the key in the Secret's data.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// Membership puts a User in a Group.
type Membership struct {
	// name is the name of a Group in the User's namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// expiresAt is when the membership ends, such as 2030-01-01T00:00:00Z.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// KubeconfigSecret describes a Secret that holds a bot's kubeconfig.
type KubeconfigSecret struct {
	// name is the Secret's name. The kubeconfig is under the key "config".
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// expirationSeconds is how long each token should last, from 10 minutes to a year. The default is
	// a day. The API server may shorten it.
	// +optional
	// +kubebuilder:default=86400
	// +kubebuilder:validation:Minimum=600
	// +kubebuilder:validation:Maximum=31536000
	ExpirationSeconds int64 `json:"expirationSeconds,omitempty"`
}

// UserStatus is what the controller last saw of a User.
type UserStatus struct {
	// observedGeneration is the metadata.generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// serviceAccount is the name of the User's ServiceAccount, while there is one.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// signIn is how the User signs in, and when they last did. It is absent for a User who has never
	// had a credential.
	// +optional
	SignIn *SignInStatus `json:"signIn,omitempty"`

	// conditions are Ready (the ServiceAccount exists and every grant that can be bound is bound),
	// GrantsResolved (no grant is refused or names something missing) and, with spec.kubeconfigSecret,
	// KubeconfigReady.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true

// UserList is a list of Users.
type UserList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []User `json:"items"`
}
