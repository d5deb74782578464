{{ include "roster.deployment" (list . "controller") }}
        command: [/roster]
        args:
        - --leader-elect
        - --directory-namespace={{ .Values.directory }}
        - {{ print "--cluster-url=" .Values.clusterURL | quote }}
        {{- if .Values.clusterCAConfigMap }}
        - --cluster-ca-file=/cluster-ca/ca.crt
        {{- end }}
        {{- if .Values.controller.notifySecret }}
        - --notify-url-file=/notify/url
        {{- end }}
        {{- with .Values.controller.nameHold }}
        - --name-hold={{ . }}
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
      {{- if or .Values.clusterCAConfigMap .Values.controller.notifySecret }}
        volumeMounts:
        {{- if .Values.clusterCAConfigMap }}
        - {name: cluster-ca, mountPath: /cluster-ca, readOnly: true}
        {{- end }}
        {{- if .Values.controller.notifySecret }}
        - {name: notify, mountPath: /notify, readOnly: true}
        {{- end }}
      volumes:
      {{- with .Values.clusterCAConfigMap }}
      - {name: cluster-ca, configMap: {name: {{ quote . }}}}
      {{- end }}
      {{- with .Values.controller.notifySecret }}
      - {name: notify, secret: {secretName: {{ quote . }}}}
      {{- end }}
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
{{- $outbound := empty .Values.controller.notifySecret | ternary list (list (.Values.controller.notifyPort | default 443)) }}
{{- include "roster.networkPolicy" (list . "controller" 8080 .Values.networkPolicy.metricsFrom $outbound) }}
