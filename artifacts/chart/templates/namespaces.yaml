{{- if .Values.standalone -}}
apiVersion: v1
kind: Namespace
metadata:
  name: roster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
{{ end -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote .Values.directory }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  {{- include "roster.keep" . }}
---
# A pod in the directory could run as anyone's ServiceAccount.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
  namespace: {{ quote .Values.directory }}
  {{- include "roster.keep" . }}
spec:
  hard:
    pods: "0"
