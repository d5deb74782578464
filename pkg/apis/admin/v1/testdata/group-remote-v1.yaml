apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: developers, namespace: roster-users}
spec:
  remoteGrants:
  - {name: work, clusterRole: edit, namespaces: [web], clusters: ["staging-*"]}
