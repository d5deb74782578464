apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: developers, namespace: roster-users}
spec:
  copyOf: {hub: 0b1f7c1e-5d0a-4c58-9f55-0d3c1b6a7e01, uid: c3d9a1f4-0b7e-4c21-b6a8-91f2e4d7a303}
  grants:
  - {name: work, clusterRole: edit, namespaces: [web]}
