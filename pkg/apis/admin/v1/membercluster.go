package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rcluster,categories=roster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name takes lower-case letters and digits, with - between them, 63 at most"
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.server`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Users",type=integer,JSONPath=`.status.users`
// +kubebuilder:printcolumn:name="Behind",type=date,JSONPath=`.status.behindSince`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// MemberCluster is another cluster, into which this one copies the Users and Groups that have remote
// grants for it. It lives in roster-system. "kubectl roster cluster add" makes it, with its credential.
type MemberCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is how to reach the member.
	Spec MemberClusterSpec `json:"spec"`

	// status is what the hub's controller last saw. Nothing reads it to decide access.
	// +optional
	Status MemberClusterStatus `json:"status,omitzero"`
}

// MemberClusterSpec is how the hub, and people, reach a member.
type MemberClusterSpec struct {
	// server is the address of the member's API server.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^/?#@\s]+(/[^?#\s]*)?$`
	Server string `json:"server"`

	// certificateAuthorityData is the server's CA in PEM. Leave it out for the system's roots.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CertificateAuthorityData []byte `json:"certificateAuthorityData,omitempty"`

	// tlsServerName is the name in the server's certificate, if that is not the address's host.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	TLSServerName string `json:"tlsServerName,omitempty"`

	// leaving true has the hub remove its copies, then its credential, then this object. The
	// admission policy refuses to delete a MemberCluster while the hub has a credential for it.
	// +optional
	Leaving bool `json:"leaving,omitempty"`
}

// MemberClusterStatus is what the hub's controller last saw of a member.
type MemberClusterStatus struct {
	// users counts the copies of Users in the member.
	// +optional
	Users int64 `json:"users"`

	// groups counts the copies of Groups in the member.
	// +optional
	Groups int64 `json:"groups"`

	// seen is how far the hub has got with its own changes. The member has confirmed all of them,
	// except for what is pending.
	// +optional
	Seen SeenChanges `json:"seen,omitzero"`

	// pending lists, as User/NAME and Group/NAME, what the member has yet to confirm. A single "*"
	// stands for everything: the list is too long, or the hub has not seen the member since it started.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Pending []string `json:"pending,omitempty"`

	// behindSince is since when the oldest pending change has waited.
	// +optional
	BehindSince *metav1.Time `json:"behindSince,omitempty"`

	// credentialExpiresAt is when the hub's token ends, unless the hub renews it first.
	// +optional
	CredentialExpiresAt *metav1.Time `json:"credentialExpiresAt,omitempty"`

	// problems are the first few clashes of names, refused writes, and grants that name something
	// that the member lacks.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Problems []string `json:"problems,omitempty"`

	// conditions holds Ready: the member answers, and has confirmed every change.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SeenChanges are the changes on the hub that a member's status takes into account.
type SeenChanges struct {
	// users is the newest resourceVersion of a User in the directory.
	// +optional
	Users string `json:"users,omitempty"`

	// groups is the same for Groups.
	// +optional
	Groups string `json:"groups,omitempty"`

	// decisions is the same for AccessDecisions.
	// +optional
	Decisions string `json:"decisions,omitempty"`

	// userCount is how many Users the directory had at that version. A deletion shows only here.
	// +optional
	UserCount int64 `json:"userCount,omitempty"`

	// groupCount is the same for Groups.
	// +optional
	GroupCount int64 `json:"groupCount,omitempty"`

	// deleted are the UIDs of the Users, Groups, ServiceAccounts and sessions that were deleted last.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Deleted []types.UID `json:"deleted,omitempty"`
}

// PendingAll is the entry of status.pending that stands for everything.
const PendingAll = "*"

// Reasons of a MemberCluster's Ready condition, besides Ready.
const (
	ReasonBehind            = "Behind"
	ReasonUnreachable       = "Unreachable"
	ReasonCredentialRefused = "CredentialRefused"
	ReasonNoCredential      = "NoCredential"
	ReasonLeaving           = "Leaving"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true

// MemberClusterList is a list of MemberClusters.
type MemberClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MemberCluster `json:"items"`
}
