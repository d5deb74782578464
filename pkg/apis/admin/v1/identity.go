package v1

// Identity is an account at one of the login service's providers, or a job that one vouches for, that
// may sign in as the User. Everything that it gives of email, subject and claims must match.
// +kubebuilder:validation:XValidation:rule="has(self.email) || has(self.subject) || has(self.claims)",message="give at least one of email, subject and claims"
type Identity struct {
	// name tells this identity from the others in the list.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$`
	Name string `json:"name"`

	// provider is the name of an entry in the login service's --providers file.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Provider string `json:"provider"`

	// email counts only if the provider says that it verified the address. The first account to sign in
	// with it is the only one that can from then on.
	// +optional
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:Pattern=`^[^@\s]+@[^@\s]+$`
	Email string `json:"email,omitempty"`

	// subject is the provider's own ID for the account: the "sub" claim, or GitHub's numeric user ID.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Subject string `json:"subject,omitempty"`

	// claims must each equal the token's claim of that name. A job's identity has only these.
	// +optional
	// +mapType=atomic
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=16
	Claims map[string]ClaimValue `json:"claims,omitempty"`
}

// ClaimValue is the value of a token's claim. A number or a boolean is written as text: "74", "true".
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=512
type ClaimValue string
