{{- /*
An uninstall must keep the accounts, yet an upgrade must delete a name that the values no longer have.
"Keep" with a capital does both: an uninstall ignores the case of this annotation, and an upgrade does not.
*/}}
{{- range $kind, $specs := dict "Group" .Values.groups "User" .Values.users }}
{{- range $name, $spec := $specs }}
---
apiVersion: admin.kuberoster.io/v1
kind: {{ $kind }}
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $.Values.directory }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    {{- if not $.Values.standalone }}
    helm.sh/resource-policy: Keep
    {{- end }}
spec: {{ toJson $spec }}
{{- end }}
{{- end }}
