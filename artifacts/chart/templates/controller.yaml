{{ include "roster.deployment" (list . "controller") }}
        command: [/roster]
        args:
        - --leader-elect
        - --directory-namespace={{ .Values.directory }}
        - {{ print "--cluster-url=" .Values.clusterURL | quote }}
        {{- if .Values.clusterCAConfigMap }}
        - --cluster-ca-file=/cluster-ca/ca.crt
        {{- end }}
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
      {{- with .Values.clusterCAConfigMap }}
        volumeMounts:
        - {name: cluster-ca, mountPath: /cluster-ca, readOnly: true}
      volumes:
      - {name: cluster-ca, configMap: {name: {{ quote . }}}}
      {{- end }}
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
