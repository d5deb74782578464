# The tests' clock starts at 2000-01-01T00:00:00Z.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster:clusterrole:view:0
  namespace: dev
  annotations:
    admin.kuberoster.io/ends: '{":Group:oidc:web":"2000-01-01T02:00:00Z","roster-users/alice":"2000-01-01T01:00:00Z"}'
  labels:
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, namespace: roster-users, name: alice}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:web"}
