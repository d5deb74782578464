package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The RBAC verbs on groups/NAME that the admission policy asks for.
const (
	VerbRequest = "request"
	VerbApprove = "approve"
)

// Labels on requests and decisions.
const (
	// LabelRequest is on every decision. It holds the UID of the decision's request.
	LabelRequest = GroupName + "/request"
	// LabelVerified is set by the controller, once it has checked an approved request against the Group.
	LabelVerified = GroupName + "/verified"
	// LabelEnded is set by the controller on a request that is over. It holds spec.serviceAccountUID, so that
	// one selector finds the open requests and another finds a person's past ones.
	LabelEnded = GroupName + "/ended"
)

// RequestRules say who may ask for a Group, who approves, and for how long.
// +structType=atomic
type RequestRules struct {
	// from names the Groups whose members may ask.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	From []string `json:"from"`

	// approvers names the Groups whose members may approve. Administrators always may.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Approvers []string `json:"approvers,omitempty"`

	// approvals is how many people must approve, up to 3. The default is 1. 0 is break-glass: the access
	// comes at once, with a notification and an alert.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3
	Approvals *int32 `json:"approvals,omitempty"`

	// maxDurationSeconds is the longest time that one may ask for, up to a year.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	MaxDurationSeconds int64 `json:"maxDurationSeconds"`
}

// Needed returns approvals, or its default.
func (r *RequestRules) Needed() int {
	if r.Approvals == nil {
		return 1
	}
	return int(*r.Approvals)
}

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rrequest
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="User",type=string,JSONPath=`.spec.user`
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ends",type=string,JSONPath=`.status.endsAt`
// +kubebuilder:printcolumn:name="Approvers",type=string,priority=1,JSONPath=`.status.approvers`
// +kubebuilder:printcolumn:name="Reason",type=string,priority=1,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// AccessRequest asks for membership of a Group, for a time. It exists only in the directory. It is written once:
// what becomes of it follows from its AccessDecisions and the clock.
type AccessRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what is asked for. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a request cannot be changed; end it and ask again"
	Spec AccessRequestSpec `json:"spec"`

	// status is what the controller last saw. Nothing reads it to decide access.
	// +optional
	Status AccessRequestStatus `json:"status,omitzero"`
}

// AccessRequestSpec is who asks for what.
type AccessRequestSpec struct {
	// author is the username of whoever creates the request, as "kubectl auth whoami" shows it. If that is not
	// the User's own, the author must be an approver, and the request counts as their approval.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Author string `json:"author"`

	// user is the name of the User who is to hold the access.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	User string `json:"user"`

	// serviceAccountUID is the UID of the User's ServiceAccount. The request ends with that ServiceAccount.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]([-0-9a-f]*[0-9a-f])?$`
	ServiceAccountUID types.UID `json:"serviceAccountUID"`

	// group is the name of the Group that is asked for.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Group string `json:"group"`

	// groupUID is the UID of that Group.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]([-0-9a-f]*[0-9a-f])?$`
	GroupUID types.UID `json:"groupUID"`

	// rules is a copy of the Group's spec.requests. The request ends if the two differ before it is approved.
	Rules RequestRules `json:"rules"`

	// durationSeconds is how long the access lasts, from the last approval needed.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	DurationSeconds int64 `json:"durationSeconds"`

	// reason says why, for the approvers and for access reviews.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`\S`
	Reason string `json:"reason"`
}

// RequestPhase says where a request stands.
// +kubebuilder:validation:MaxLength=16
type RequestPhase string

// The phases. The last four are final.
const (
	// RequestWaiting needs more approvals.
	RequestWaiting RequestPhase = "Waiting"
	// RequestApproved has its approvals, and the access is not yet in force.
	RequestApproved RequestPhase = "Approved"
	// RequestActive gives access.
	RequestActive RequestPhase = "Active"
	// RequestEnding is over, and its access has yet to go.
	RequestEnding RequestPhase = "Ending"
	// RequestDenied was denied by an approver.
	RequestDenied RequestPhase = "Denied"
	// RequestEnded was ended early: by its holder, an approver or the controller.
	RequestEnded RequestPhase = "Ended"
	// RequestExpired has run its time.
	RequestExpired RequestPhase = "Expired"
	// RequestLapsed waited for a day.
	RequestLapsed RequestPhase = "Lapsed"
)

// Open reports whether the request gives access, or may yet.
func (p RequestPhase) Open() bool {
	return p == RequestWaiting || p == RequestApproved || p == RequestActive
}

// Final reports whether the request is over and its access has gone.
func (p RequestPhase) Final() bool { return p != "" && p != RequestEnding && !p.Open() }

// AccessRequestStatus is what the controller last saw of a request.
type AccessRequestStatus struct {
	// phase is Waiting, Approved (the access is on its way), Active, Ending (the access has yet to go), or one of
	// the final Denied, Ended, Expired and Lapsed.
	// +optional
	Phase RequestPhase `json:"phase,omitempty"`

	// message says who ended the request and why, or what holds it up.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`

	// approvers are those whose approval counts.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:MaxLength=512
	Approvers []string `json:"approvers,omitempty"`

	// startedAt is the time of the last approval needed, if the request ever gave access.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// endsAt is when the request lapses, expires or did end.
	// +optional
	EndsAt *metav1.Time `json:"endsAt,omitempty"`

	// makesAdministrator is true if the Group's grants lead to control of the whole cluster. Its holder could
	// then keep access after the request has ended.
	// +optional
	MakesAdministrator bool `json:"makesAdministrator,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true

// AccessRequestList is a list of AccessRequests.
type AccessRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AccessRequest `json:"items"`
}
