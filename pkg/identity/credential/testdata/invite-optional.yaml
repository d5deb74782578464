# invite.yaml as a first invite, during which the User's declared identities still sign in.
apiVersion: v1
kind: Secret
metadata:
  name: roster-credential-0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  namespace: roster-users
  annotations:
    admin.kuberoster.io/owner: roster-users/alice/0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  labels:
    admin.kuberoster.io/kind: invite
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: admin.kuberoster.io/v1, kind: User, name: alice, uid: 0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d, controller: true}
type: admin.kuberoster.io/credential
data:
  inviteHash: Tiuq+hOWEa6jovH5wAvVy83HuY0mD78ZM3IgQlq85QE=
  inviteExpiresAt: MjAzMC0wMS0wNFQwOTowMDowMFo=
  inviteOptional: dHJ1ZQ==
