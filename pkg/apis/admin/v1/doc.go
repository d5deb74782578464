// Package v1 holds the User and Group types of admin.kuberoster.io/v1.
//
// Whatever the schema admits, these types must decode: one undecodable object would blind the
// informer and stop all revocation. That is why hack/update-codegen.sh gives every timestamp a strict
// pattern and every integer a rule.
//
// +k8s:deepcopy-gen=package
// +groupName=admin.kuberoster.io
package v1
