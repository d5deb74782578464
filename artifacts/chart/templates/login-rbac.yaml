{{- if .Values.login.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: roster-login
  namespace: roster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-login
  namespace: {{ quote .Values.directory }}
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups]
  verbs: [get]
# To find the User that declares an identity.
- apiGroups: [admin.kuberoster.io]
  resources: [users]
  verbs: [list, watch]
# To show what a person holds by request. Asking and deciding use the person's own token.
- apiGroups: [admin.kuberoster.io]
  resources: [groups, accessrequests, accessdecisions]
  verbs: [list]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
# Sessions, credentials, declared passwords and the service's own key.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, create, update, delete]
# The service's URL, for "kubectl roster invite". Server-side apply lets a name confine "create".
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [roster-login]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-login
  namespace: {{ quote .Values.directory }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-login}
subjects:
- {kind: ServiceAccount, name: roster-login, namespace: roster-system}
---
# To mint tokens in member clusters. "kubectl roster cluster add" lets it read each one's credential, by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-login
  namespace: roster-system
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-login
  namespace: roster-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-login}
subjects:
- {kind: ServiceAccount, name: roster-login, namespace: roster-system}
{{- end }}
