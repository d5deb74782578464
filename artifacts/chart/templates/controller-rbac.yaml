apiVersion: v1
kind: ServiceAccount
metadata:
  name: roster-controller
  namespace: roster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-controller
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups, accessrequests, accessdecisions]
  verbs: [get, list, watch]
- apiGroups: [admin.kuberoster.io]
  resources: [users/status, groups/status]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, clusterroles]
  verbs: [list, watch, bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings, clusterrolebindings]
  verbs: [list, watch, create, update, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [roster]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [users.admin.kuberoster.io]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: roster-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-controller
  namespace: roster-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [roster-controller]
  verbs: [get, update]
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters]
  verbs: [get, list, watch, create, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters/status]
  verbs: [update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-controller
  namespace: roster-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
---
# For requests.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-controller
  namespace: {{ quote .Values.directory }}
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests]
  verbs: [patch, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests/status]
  verbs: [update]
- apiGroups: [admin.kuberoster.io]
  resources: [accessdecisions]
  verbs: [create, delete]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
# The Roles that let people ask and approve. With "bind" on every role already, "escalate" adds no power.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [create, update, delete, escalate]
# The login service's URL, for the link in a notification.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [roster-login]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-controller
  namespace: {{ quote .Values.directory }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
