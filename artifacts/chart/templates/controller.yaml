{{ include "roster.deployment" (list . "controller") }}
        command: [/roster]
        args:
        - --leader-elect
        - --directory-namespace={{ .Values.directory }}
        - {{ print "--cluster-url=" .Values.clusterURL | quote }}
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        {{- range .Values.controller.extraArgs }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  {{- include "roster.metadata" "controller" | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "roster.labels" "controller" | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
{{- include "roster.networkPolicy" (list . "controller" 8080 .Values.networkPolicy.metricsFrom) }}
