# The ClusterRole that says which hub a member belongs to, and under which name. Add fixtures; never edit one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-hub
  annotations:
    admin.kuberoster.io/hub: 7d1f0c52-9a3e-4b68-8c47-2e5f6a7b8c9d
    admin.kuberoster.io/member-name: staging
  labels:
    admin.kuberoster.io/kind: hub
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
rules:
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [delete], resourceNames: [roster-hub]}
