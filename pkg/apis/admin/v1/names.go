package v1

// Namespaces.
const (
	// DefaultDirectory is the namespace whose Users and Groups may reach the whole cluster.
	DefaultDirectory = "roster-users"
	// SystemNamespace is where the controller runs and keeps its Lease and ledger.
	SystemNamespace = "roster-system"
)

// UserCRD is the name of the User CustomResourceDefinition, which owns Roster's bindings.
const UserCRD = "users." + GroupName

// PolicyName is the name of both the ValidatingAdmissionPolicy and its binding.
const PolicyName = "roster"

// BindingPrefix starts the name of every binding that Roster manages. The name alone decides,
// because anyone who may edit a binding could strip a label.
const BindingPrefix = "roster:"

// Labels on everything that Roster derives from Users and Groups.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	ManagedBy      = "roster"
	// LabelNoBackup keeps derived objects out of Velero backups: a restore changes the UIDs that
	// they refer to.
	LabelNoBackup = "velero.io/exclude-from-backup"
)

// LabelKind says what one of Roster's Secrets or ConfigMaps holds, such as "session".
const LabelKind = GroupName + "/kind"

// The annotations on a bot's kubeconfig Secret.
const (
	// AnnotationSession names the Secret of the session that the token is bound to.
	AnnotationSession = GroupName + "/session"
	// AnnotationCluster stands for the address and CA in the kubeconfig.
	AnnotationCluster = GroupName + "/cluster"
	// AnnotationDigest shows when the kubeconfig was edited, or made for other settings.
	AnnotationDigest = GroupName + "/digest"
)

// AnnotationEnds is on those of Roster's bindings that give access for a time. It is a JSON object with
// the end of each such subject.
const AnnotationEnds = GroupName + "/ends"

// DerivedLabels returns a new map with the labels of an object that Roster derives.
func DerivedLabels() map[string]string {
	return map[string]string{LabelManagedBy: ManagedBy, LabelNoBackup: "true"}
}

// Condition types.
const (
	// ConditionReady is true once every grant that can be bound is bound, and nothing else is. A User also
	// needs its ServiceAccount.
	ConditionReady = "Ready"
	// ConditionGrantsResolved is false while a grant names something missing or is refused.
	ConditionGrantsResolved = "GrantsResolved"
	// ConditionKubeconfigReady is present on a User with spec.kubeconfigSecret, and true while that
	// Secret holds a working kubeconfig.
	ConditionKubeconfigReady = "KubeconfigReady"
)

// Reasons of the Ready condition.
const (
	ReasonReady                  = "Ready"
	ReasonInactive               = "Inactive"
	ReasonExpired                = "Expired"
	ReasonServiceAccountConflict = "ServiceAccountConflict"
	ReasonPolicyMissing          = "PolicyMissing"
	ReasonPending                = "Pending"
	ReasonRevocationPending      = "RevocationPending"
	ReasonFailed                 = "Failed"
)

// Reasons of the GrantsResolved condition.
const (
	ReasonResolved         = "Resolved"
	ReasonRoleMissing      = "RoleMissing"
	ReasonNamespaceMissing = "NamespaceMissing"
	ReasonGroupMissing     = "GroupMissing"
	ReasonClusterMissing   = "ClusterMissing"
	ReasonGrantRefused     = "GrantRefused"
)
