# A member cluster's copy of session-v1.yaml.
apiVersion: v1
kind: Secret
type: admin.kuberoster.io/session
metadata:
  name: roster-session-abcdefgh2345
  namespace: roster-users
  creationTimestamp: "2030-01-01T00:00:00Z"
  labels:
    admin.kuberoster.io/account-uid: 6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e
    admin.kuberoster.io/hub: 0b1f7c1e-5d0a-4c58-9f55-0d3c1b6a7e01
    admin.kuberoster.io/kind: session
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: v1, kind: ServiceAccount, name: alice, uid: 6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e, controller: true}
data:
  user: YWxpY2U=
  origin: aHVi
  device: bGFwdG9w
  issuer: YWxpY2U=
  expiresAt: MjAzMC0wMS0wMVQxMjowMDowMFo=
