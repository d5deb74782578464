package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SignInStatus sums up a User's Secrets, so that a reviewer needs no access to them. A declared
// password and identities are in spec, and are not repeated here.
type SignInStatus struct {
	// password is true if the person has chosen one.
	// +optional
	Password bool `json:"password,omitempty"`

	// code is true if the person has an authenticator app.
	// +optional
	Code bool `json:"code,omitempty"`

	// passkeys is how many the person has.
	// +optional
	Passkeys int32 `json:"passkeys,omitempty"`

	// providers are those at which the person linked an account while accepting an invite.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	Providers []string `json:"providers,omitempty"`

	// inviteExpiresAt is the end of an invite that is yet to be accepted. It may have passed.
	// +optional
	InviteExpiresAt *metav1.Time `json:"inviteExpiresAt,omitempty"`

	// lastSignInAt is a sign-in on the last day, in UTC, that had one.
	// +optional
	LastSignInAt *metav1.Time `json:"lastSignInAt,omitempty"`

	// longLived has the kinds of credential of the User that last for over a day.
	// +optional
	// +listType=map
	// +listMapKey=kind
	// +kubebuilder:validation:MaxItems=8
	LongLived []LongLivedCredential `json:"longLived,omitempty"`

	// unseenUntil is the last time at which the User may have used some other credential without
	// Roster seeing it, such as a kubeconfig that has since ended.
	// +optional
	UnseenUntil *metav1.Time `json:"unseenUntil,omitempty"`
}

// LongLivedCredential stands for all of a User's long-lived credentials of one kind.
type LongLivedCredential struct {
	// kind is "kubeconfig", "login" or "bot".
	// +kubebuilder:validation:MaxLength=32
	Kind string `json:"kind"`

	// expiresAt is when the last of them ends. A bot's kubeconfig is renewed, and has none.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}
