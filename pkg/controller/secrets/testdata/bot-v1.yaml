# The kubeconfig of a bot that asks for 3600 seconds, for https://cluster.example.
apiVersion: v1
kind: Secret
metadata:
  name: ci-config
  namespace: roster-users
  annotations:
    admin.kuberoster.io/cluster: cluster.example-1bb7f6
    admin.kuberoster.io/digest: a0cd4b641bd33c1f8a308a08a272c41d5f76755aa6c4ef4747f4052257e427cc
    admin.kuberoster.io/owner: roster-users/ci/0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
    admin.kuberoster.io/session: roster-session-abcdefgh2345
  labels:
    admin.kuberoster.io/kind: kubeconfig
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: admin.kuberoster.io/v1, kind: User, name: ci, uid: 0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d, controller: true}
data:
  config: YXBpVmVyc2lvbjogdjEKa2luZDogQ29uZmlnCmNsdXN0ZXJzOiBbe25hbWU6IGNsdXN0ZXIuZXhhbXBsZS0xYmI3ZjYsIGNsdXN0ZXI6IHtzZXJ2ZXI6ICJodHRwczovL2NsdXN0ZXIuZXhhbXBsZSJ9fV0KdXNlcnM6IFt7bmFtZTogY2lAY2x1c3Rlci5leGFtcGxlLTFiYjdmNiwgdXNlcjoge3Rva2VuOiBleGFtcGxlLXRva2VufX1dCmNvbnRleHRzOiBbe25hbWU6IGNpQGNsdXN0ZXIuZXhhbXBsZS0xYmI3ZjYsIGNvbnRleHQ6IHtjbHVzdGVyOiBjbHVzdGVyLmV4YW1wbGUtMWJiN2Y2LCB1c2VyOiBjaUBjbHVzdGVyLmV4YW1wbGUtMWJiN2Y2LCBuYW1lc3BhY2U6IGRldn19XQpjdXJyZW50LWNvbnRleHQ6IGNpQGNsdXN0ZXIuZXhhbXBsZS0xYmI3ZjYK
