apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: lena, namespace: roster-users}
spec:
  copyOf: {hub: 0b1f7c1e-5d0a-4c58-9f55-0d3c1b6a7e01, uid: 6c0e4a52-8d1b-4f0c-a3a7-52f1d9b0c402, accountUID: 91d7e3b4-2a6c-4e19-b8f0-7c5a3d2e1f03}
  grants:
  - {name: work, clusterRole: edit, namespaces: [web]}
