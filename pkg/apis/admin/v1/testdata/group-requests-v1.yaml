apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: prod-admin, namespace: roster-users}
spec:
  grants:
  - {name: fix, clusterRole: admin, namespaces: [prod]}
  requests: {from: [developers], approvers: [sre], approvals: 0, maxDurationSeconds: 14400}
