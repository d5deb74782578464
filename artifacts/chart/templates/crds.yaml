{{- /*
Helm never upgrades what is in crds/, and cannot create a User in the release that first defines the
kind. So crds/ creates the CRDs already marked as this release's, and this template takes them over.
*/}}
{{- if and (not .Values.standalone) (or (ne .Release.Name "roster") (ne .Release.Namespace "roster-system")) }}
{{- fail "install this chart as the release roster in the namespace roster-system" }}
{{- end }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if not $.Values.standalone }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
