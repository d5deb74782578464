{{/* Goes last in the metadata of whatever must outlive an uninstall by Helm, Argo CD or Flux. */}}
{{- define "roster.keep" }}
  annotations:
{{- if .Values.standalone }}
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
{{- else }}
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}

{{/* The labels and the selector of a component, given its name. */}}
{{- define "roster.labels" -}}
app.kubernetes.io/name: roster
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "roster.metadata" -}}
name: roster-{{ . }}
namespace: roster-system
labels:
  {{- include "roster.labels" . | nindent 2 }}
{{- end }}

{{- define "roster.monitoringMetadata" -}}
{{ include "roster.metadata" "controller" }}
{{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/*
All that the two Deployments share, given (list $ COMPONENT). It ends inside the container, for the
caller to go on.
*/}}
{{- define "roster.deployment" -}}
{{- $values := (first .).Values }}
{{- $component := last . }}
{{- $own := get $values $component }}
{{- if gt (int $own.replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "roster.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "roster.labels" $component | nindent 6 }}
---
{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "roster.metadata" $component | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "roster.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "roster.labels" $component | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: roster-{{ $component }}
      enableServiceLinks: false
      # The image names its user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        {{- merge (dict "kubernetes.io/os" "linux") $own.nodeSelector | toYaml | nindent 8 }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "roster.labels" $component | nindent 12 }}
      {{- range $field, $value := merge (pick $own "priorityClassName" "tolerations" "affinity") (pick $values "imagePullSecrets") }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
      - name: {{ $component }}
        image: {{ required "set image to an image that the cluster can pull (see docs/install.md)" $values.image | quote }}
        imagePullPolicy: {{ $values.imagePullPolicy }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        resources:
          {{- toYaml $own.resources | nindent 10 }}
{{- end }}

{{/* A component's NetworkPolicy, given (list $ COMPONENT PORT PEERS) and perhaps a list of further ports to let out. */}}
{{- define "roster.networkPolicy" }}
{{- $policy := (first .).Values.networkPolicy }}
{{- if $policy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "roster.metadata" (index . 1) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "roster.labels" (index . 1) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {protocol: TCP, port: {{ index . 2 }}}
    {{- with index . 3 }}
    from:
      {{- toYaml . | nindent 4 }}
    {{- end }}
  egress:
  - ports:
    - {protocol: UDP, port: 53}
    - {protocol: TCP, port: 53}
    # OpenShift's DNS pods listen here.
    - {protocol: UDP, port: 5353}
    - {protocol: TCP, port: 5353}
    {{- range concat $policy.apiServerPorts (slice . 4 | first | default list) | toStrings | uniq }}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
{{- end }}
{{- end }}
