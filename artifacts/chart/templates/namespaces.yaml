{{- /* An upgrade that forgets the value would delete the declared Users, and confine the others. */}}
{{- range lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" "roster" | dig "spec" "variables" list }}
{{- $old := trimAll "'" .expression }}
{{- if and (eq .name "directory") (ne $old $.Values.directory) }}
{{- if or (lookup "admin.kuberoster.io/v1" "User" $old "").items (lookup "admin.kuberoster.io/v1" "Group" $old "").items }}
{{- fail (printf "the directory is %s and has Users or Groups, which would lose their access: set directory=%s, or delete them first" $old $old) }}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.standalone -}}
apiVersion: v1
kind: Namespace
metadata:
  name: roster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  {{- include "roster.keep" . }}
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
