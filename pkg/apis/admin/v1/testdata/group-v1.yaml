apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: developers, namespace: roster-users}
spec:
  grants:
  - {name: dev, clusterRole: edit, namespaces: [dev]}
  externalSubjects:
  - {kind: Group, name: "oidc:web"}
status:
  observedGeneration: 1
  members: 2
  conditions:
  - {type: GrantsResolved, status: "True", reason: Resolved, message: "", observedGeneration: 1, lastTransitionTime: "2029-01-01T00:00:00Z"}
