apiVersion: v1
kind: Secret
type: admin.kuberoster.io/session
metadata:
  name: roster-session-abcdefgh2345
  namespace: roster-users
  creationTimestamp: "2030-01-01T00:00:00Z"
  labels:
    admin.kuberoster.io/account-uid: 6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e
    admin.kuberoster.io/kind: session
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: v1, kind: ServiceAccount, name: alice, uid: 6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e, controller: true}
data:
  user: YWxpY2U=
  origin: bG9naW4=
  device: bGFwdG9w
  issuer: YWxpY2U=
  expiresAt: MjAzMC0wMS0wMVQxMjowMDowMFo=
  refreshHash: AQID
