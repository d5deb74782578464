# Code generated from artifacts/chart/templates/roles.yaml by make generate. DO NOT EDIT.
# None of these is aggregated into view, edit or admin: bind them on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-viewer
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups, accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
# A member cluster whose MemberCluster was deleted still has a Role, for as long as it may have copies.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
---
# Without "bind" on ClusterRoles as well, the admission policy lets an editor add no access.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-editor
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
---
# Creates bare Users, edits profiles, suspends and deletes. It reads no Secret and mints no token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-help-desk
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [groups, accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, delete]
---
# For "kubectl get namespaces" and the namespace pickers of k9s and the like. Grant it cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-namespace-viewer
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
---
# For "kubectl roster history". Grant it in roster-system alone: anywhere else it reads other ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-history-reader
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [roster-system]
  verbs: [get]
