apiVersion: admin.kuberoster.io/v1
kind: AccessRequest
metadata:
  name: alice-482
  namespace: roster-users
  uid: 7f0c7a52-3c0e-4a57-9d0e-0a4f3f1b6c11
  creationTimestamp: "2029-01-01T00:00:00Z"
  labels: {admin.kuberoster.io/ended: 2b1f0c0e-6d0b-4f43-8a55-5d1e8a7c9e02}
spec:
  author: system:serviceaccount:roster-users:alice
  user: alice
  serviceAccountUID: 2b1f0c0e-6d0b-4f43-8a55-5d1e8a7c9e02
  group: prod-admin
  groupUID: c3d9a1f4-0b7e-4c21-b6a8-91f2e4d7a303
  rules: {from: [developers], approvers: [sre], approvals: 1, maxDurationSeconds: 14400}
  durationSeconds: 3600
  reason: INC-204
status:
  phase: Denied
  message: "denied by bob: not now"
  endsAt: "2029-01-01T00:01:00Z"
