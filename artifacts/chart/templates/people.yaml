{{- /*
"helm uninstall" looks for the keep annotation on each document, and "helm upgrade" on each live object.
With it on the List alone, an uninstall keeps the accounts, yet a name removed from the values is deleted.
*/}}
{{- if or .Values.users .Values.groups -}}
apiVersion: v1
kind: List
metadata:
  {{- include "roster.keep" . }}
items:
{{- range $kind, $specs := dict "Group" .Values.groups "User" .Values.users }}
{{- range $name, $spec := $specs }}
- apiVersion: admin.kuberoster.io/v1
  kind: {{ $kind }}
  metadata:
    name: {{ quote $name }}
    namespace: {{ quote $.Values.directory }}
  spec: {{ toJson $spec }}
{{- end }}
{{- end }}
{{- end }}
