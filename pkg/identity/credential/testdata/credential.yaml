# The same User after accepting, with the password "plum orbit seven kettle".
apiVersion: v1
kind: Secret
metadata:
  name: roster-credential-0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  namespace: roster-users
  annotations:
    admin.kuberoster.io/owner: roster-users/alice/0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  labels:
    admin.kuberoster.io/kind: credential
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: admin.kuberoster.io/v1, kind: User, name: alice, uid: 0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d, controller: true}
type: admin.kuberoster.io/credential
data:
  passwordHash: JGFyZ29uMmlkJHY9MTkkbT0xOTQ1Nix0PTIscD0xJGVCdVB6endmYWhCWEhYbnBGYUhqeEEkV2hXSk5XMUtNZ09WVUVCb3dkU3U1aExNbjJEdlI3OU5KS1g1c1R3dGVNaw==
  totpSeed: R0VaREdOQlZHWTNUUU9KUUdFWkRHTkJWR1kzVFFPSlE=
  totpLastStep: NjMxMTYyODA=
  failures: Mg==
  lastFailureAt: MjAzMC0wMS0wMlQxMDowMDowMFo=
