package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// +genclient
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rdecision
// +kubebuilder:printcolumn:name="Request",type=string,JSONPath=`.spec.request`
// +kubebuilder:printcolumn:name="Verdict",type=string,JSONPath=`.spec.verdict`
// +kubebuilder:printcolumn:name="Author",type=string,JSONPath=`.spec.author`
// +kubebuilder:printcolumn:name="Reason",type=string,priority=1,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`

// AccessDecision approves, denies or ends an AccessRequest. It is written once. Its label
// admin.kuberoster.io/request must repeat spec.requestUID.
type AccessDecision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is who decided what. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a decision cannot be changed"
	Spec AccessDecisionSpec `json:"spec"`
}

// Verdict is what a decision says.
// +kubebuilder:validation:Enum=Approve;Deny;End
// +kubebuilder:validation:MaxLength=7
type Verdict string

// The verdicts. An approver may give any of them, and the request's holder only End.
const (
	Approve Verdict = "Approve"
	Deny    Verdict = "Deny"
	End     Verdict = "End"
)

// AccessDecisionSpec is who decided what. The admission policy judges the author by group and user, as it cannot
// read the request. So a decision counts only if both are the request's own.
type AccessDecisionSpec struct {
	// author is the username of whoever creates the decision, as "kubectl auth whoami" shows it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Author string `json:"author"`

	// verdict is Approve, Deny or End.
	Verdict Verdict `json:"verdict"`

	// request is the name of the AccessRequest.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Request string `json:"request"`

	// requestUID is the UID of that request.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]([-0-9a-f]*[0-9a-f])?$`
	RequestUID types.UID `json:"requestUID"`

	// group repeats the request's spec.group.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Group string `json:"group"`

	// user repeats the request's spec.user.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	User string `json:"user"`

	// reason says why.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true

// AccessDecisionList is a list of AccessDecisions.
type AccessDecisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AccessDecision `json:"items"`
}
