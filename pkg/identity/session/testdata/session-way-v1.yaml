# A job's session, which began with an identity at the provider "actions".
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
  origin: d29ya2xvYWQ=
  device: ZGVwbG95LCBqb2IgNw==
  issuer: cm9zdGVyLWxvZ2lu
  expiresAt: MjAzMC0wMS0wMVQwMTowMDowMFo=
  refreshHash: AQID
  way: aWRlbnRpdHkvYWN0aW9ucy8wMDExMjIzMzQ0NTU2Njc3ODg5OWFhYmJjY2RkZWVmZg==
