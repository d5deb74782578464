apiVersion: auth.openkube.io/v1alpha1
kind: User
metadata: {name: ulla}
spec:
  auth: {type: x509, ttl: 72h, autoRenew: true}
  roles:
  - {namespace: books, existingRole: keys}
  - {namespace: music, existingClusterRole: edit}
  clusterRoles: [{existingClusterRole: view}]
status: {phase: Active, expiryTime: "2020-01-04T00:00:00Z"}
---
apiVersion: auth.openkube.io/v1alpha1
kind: User
metadata: {name: uwe, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  auth: {type: x509, ttl: 72h}
  clusterRoles: [{existingClusterRole: view}]
