{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "roster.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "roster.labels" "controller" | nindent 6 }}
  endpoints:
  - {port: metrics, path: /metrics, interval: 30s}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "roster.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "roster.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  roster.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
