apiVersion: admin.kuberoster.io/v1
kind: AccessDecision
metadata:
  name: bob-7310
  namespace: roster-users
  creationTimestamp: "2029-01-01T00:01:00Z"
  labels: {admin.kuberoster.io/request: 7f0c7a52-3c0e-4a57-9d0e-0a4f3f1b6c11}
spec:
  author: system:serviceaccount:roster-users:bob
  verdict: Approve
  request: alice-482
  requestUID: 7f0c7a52-3c0e-4a57-9d0e-0a4f3f1b6c11
  group: prod-admin
  user: alice
  reason: go ahead
