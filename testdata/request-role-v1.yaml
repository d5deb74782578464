# The tests' clock starts at 2000-01-01T00:00:00Z.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster:request:prod
  namespace: roster-users
  annotations:
    admin.kuberoster.io/policy-since: "2000-01-01T00:01:00Z"
    admin.kuberoster.io/policy-version: policy-uid/3/binding-uid/1
  labels:
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
rules:
- {apiGroups: [admin.kuberoster.io], resources: [groups], resourceNames: [prod], verbs: [get, request]}
- {apiGroups: [admin.kuberoster.io], resources: [accessrequests, accessdecisions], verbs: [get, list, watch, create]}
