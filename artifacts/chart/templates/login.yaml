{{- $login := .Values.login }}
{{- if $login.enabled }}
{{- if eq (empty $login.tlsSecret) (not $login.insecureHTTP) }}
{{- fail "set exactly one of login.tlsSecret and login.insecureHTTP" }}
{{- end }}
{{- if and $login.insecureHTTP (ne $login.service.type "ClusterIP") }}
{{- fail "login.insecureHTTP needs login.service.type ClusterIP: passwords would leave the cluster in the clear" }}
{{- end }}
{{- $scheme := ternary "HTTP" "HTTPS" $login.insecureHTTP }}
{{- $volumes := dict }}
{{- with $login.tlsSecret }}{{ $_ := set $volumes "tls" (dict "secret" (dict "secretName" .)) }}{{ end }}
{{- with .Values.clusterCAConfigMap }}{{ $_ := set $volumes "cluster-ca" (dict "configMap" (dict "name" .)) }}{{ end }}
{{- with $login.caConfigMap }}{{ $_ := set $volumes "ca" (dict "configMap" (dict "name" .)) }}{{ end }}
{{- $providers := list }}
{{- $ports := list }}
{{- range $i, $given := $login.providers }}
{{- $provider := omit $given "clientSecret" "caConfigMap" }}
{{- with $given.clientSecret }}
{{- $_ := set $volumes (printf "provider-%d" $i) (dict "secret" (dict "secretName" .)) }}
{{- $_ := set $provider "clientSecretFile" (printf "/provider-%d/clientSecret" $i) }}
{{- end }}
{{- with $given.caConfigMap }}
{{- $_ := set $volumes (printf "provider-%d-ca" $i) (dict "configMap" (dict "name" .)) }}
{{- $_ := set $provider "caFile" (printf "/provider-%d-ca/ca.crt" $i) }}
{{- end }}
{{- $providers = append $providers $provider }}
{{- $port := (urlParse (default "" $given.issuer)).host | regexFind ":[0-9]+$" | trimPrefix ":" | default "443" }}
{{- $ports = concat $ports (list 443 $port) $.Values.networkPolicy.providerPorts }}
{{- end }}
{{- $scope := . }}
{{- if $providers }}
{{- /* The service reads the list at start. As an annotation of its pods, a change replaces them. */}}
{{- $scope = dict "Values" (deepCopy .Values) "Release" .Release "Chart" .Chart "Capabilities" .Capabilities }}
{{- $_ := set $scope.Values.login.podAnnotations "admin.kuberoster.io/providers" (dict "providers" $providers | toJson) }}
{{- $file := dict "path" "providers.yaml" "fieldRef" (dict "fieldPath" "metadata.annotations['admin.kuberoster.io/providers']") }}
{{- $_ := set $volumes "providers" (dict "downwardAPI" (dict "items" (list $file))) }}
{{- end }}
{{- include "roster.deployment" (list $scope "login") }}
        command: [/roster-login]
        args:
        - --listen=:8443
        - --directory-namespace={{ .Values.directory }}
        - {{ required "the login service needs login.url" $login.url | print "--url=" | quote }}
        - {{ required "the login service needs clusterURL" .Values.clusterURL | print "--cluster-url=" | quote }}
        {{- if $login.insecureHTTP }}
        - --insecure-http
        {{- else }}
        - --tls-cert-file=/tls/tls.crt
        - --tls-key-file=/tls/tls.key
        {{- end }}
        {{- if .Values.clusterCAConfigMap }}
        - --cluster-ca-file=/cluster-ca/ca.crt
        {{- end }}
        {{- if $login.caConfigMap }}
        - --ca-file=/ca/ca.crt
        {{- end }}
        {{- with $login.pluginURL }}
        - {{ print "--plugin-url=" . | quote }}
        {{- end }}
        {{- range $way := list "passwords" "passkeys" }}
        {{- if eq (toString (get $login $way)) "false" }}
        - --{{ $way }}=false
        {{- end }}
        {{- end }}
        {{- if $providers }}
        - --providers=/providers/providers.yaml
        {{- end }}
        {{- range $login.trustedProxies }}
        - {{ print "--trusted-proxy=" . | quote }}
        {{- end }}
        {{- range $login.extraArgs }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: web, containerPort: 8443}
        livenessProbe:
          httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
          timeoutSeconds: 5
        volumeMounts:
        {{- range $name, $_ := $volumes }}
        - {name: {{ $name }}, mountPath: /{{ $name }}, readOnly: true}
        {{- end }}
      volumes:
      {{- range $name, $source := $volumes }}
      - {{ set $source "name" $name | toJson }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "roster.metadata" "login" | nindent 2 }}
  {{- with $login.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $login.service.type }}
  {{- if ne $login.service.type "ClusterIP" }}
  # Keeps the client's address, by which guesses are limited.
  externalTrafficPolicy: Local
  {{- end }}
  selector:
    {{- include "roster.labels" "login" | nindent 4 }}
  ports:
  - name: {{ lower $scheme }}
    appProtocol: {{ lower $scheme }}
    port: {{ ternary 80 443 $login.insecureHTTP }}
    targetPort: web
{{- include "roster.networkPolicy" (list . "login" 8443 .Values.networkPolicy.loginFrom $ports) }}
{{- if $login.ingress.enabled }}
{{- if not $login.trustedProxies }}
{{- fail "login.ingress needs login.trustedProxies: without it everyone shares the proxy's address and its limit on guesses" }}
{{- end }}
{{- $host := (urlParse $login.url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "roster.metadata" "login" | nindent 2 }}
  {{- with $login.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $login.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
  - hosts: [{{ quote $host }}]
    {{- with $login.ingress.tlsSecret | default $login.tlsSecret }}
    secretName: {{ quote . }}
    {{- end }}
  rules:
  - host: {{ quote $host }}
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: roster-login
            port: {name: {{ lower $scheme }}}
{{- end }}
{{- end }}
