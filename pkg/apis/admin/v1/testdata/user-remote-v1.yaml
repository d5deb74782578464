apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: lena, namespace: roster-users}
spec:
  remoteGrants:
  - {name: work, clusterRole: edit, namespaces: [web], clusters: [prod, "staging-*"], expiresAt: "2030-01-01T00:00:00Z"}
