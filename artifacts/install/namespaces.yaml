# Code generated from artifacts/chart/templates/namespaces.yaml by make generate. DO NOT EDIT.
apiVersion: v1
kind: Namespace
metadata:
  name: roster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: v1
kind: Namespace
metadata:
  name: "roster-users"
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# A pod in the directory could run as anyone's ServiceAccount.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
  namespace: "roster-users"
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  hard:
    pods: "0"
