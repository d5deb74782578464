package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Grant gives one role in one set of places. It names exactly one of role and clusterRole, and exactly
// one of namespaces, namespaceSelector and clusterWide.
// +kubebuilder:validation:XValidation:rule="has(self.role) != has(self.clusterRole)",message="name exactly one of role and clusterRole"
// +kubebuilder:validation:XValidation:rule="has(self.clusterWide) && self.clusterWide ? !has(self.namespaces) && !has(self.namespaceSelector) && !has(self.role) : has(self.namespaces) != has(self.namespaceSelector)",message="name exactly one of namespaces, namespaceSelector and clusterWide: true; clusterWide needs a clusterRole"
type Grant struct {
	// name tells this grant from the others in the list, so that several tools can share the list.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$`
	Name string `json:"name"`

	// role is the name of a Role. It is bound in each of the grant's namespaces that has it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[^/%\x00-\x1f\x7f]+$`
	Role string `json:"role,omitempty"`

	// clusterRole is the name of a ClusterRole, such as view, edit or admin.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[^/%\x00-\x1f\x7f]+$`
	ClusterRole string `json:"clusterRole,omitempty"`

	// namespaces are names, or globs in which * stands for any text. A glob passes over protected
	// namespaces, such as kube-system, and those where the role would make an administrator. To give one
	// of those, name it exactly.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$`
	Namespaces []string `json:"namespaces,omitempty"`

	// namespaceSelector picks namespaces by label. It passes over the same namespaces as a glob.
	// Whoever may label a namespace decides whether it matches.
	// +optional
	NamespaceSelector *NamespaceSelector `json:"namespaceSelector,omitempty"`

	// clusterWide true binds the clusterRole with a ClusterRoleBinding. That reaches the directory too,
	// so a role that reads Secrets or mints tokens (edit, admin) makes an administrator: prefer
	// namespaces: ["*"].
	// +optional
	ClusterWide bool `json:"clusterWide,omitempty"`

	// expiresAt is when the grant ends, such as 2030-01-01T00:00:00Z.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// reason says why, for the audit log and access reviews.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
}

// NamespaceSelector is a label selector with bounded sizes. All of its terms must match.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && self.matchExpressions.exists(e, e.operator == 'In' || e.operator == 'Exists'))",message="needs a matchLabels entry or an In or Exists expression; for every namespace write namespaces: ['*']"
type NamespaceSelector struct {
	// matchLabels are labels that the namespace must have.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) <= 317 && k.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))",message="keys must be label keys"
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// matchExpressions are further conditions on the namespace's labels.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelValue is the value of a label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// LabelRequirement is one condition on a label.
// +kubebuilder:validation:XValidation:rule="(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)",message="In and NotIn need values; Exists and DoesNotExist take none"
type LabelRequirement struct {
	// key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	Key string `json:"key"`

	// operator is In, NotIn, Exists or DoesNotExist.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:Type=string
	Operator metav1.LabelSelectorOperator `json:"operator"`

	// values are the values for In and NotIn.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Values []LabelValue `json:"values,omitempty"`
}
