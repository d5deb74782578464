clusterURL: https://k8s.example.com
imagePullSecrets: [{name: registry}]
controller:
  nameHold: 1m
  nodeSelector: {pool: system}
  tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
  podAnnotations: {example.com/team: platform}
  extraArgs: [-v=2]
  notifySecret: roster-notify
  notifyPort: 8065
clusterCAConfigMap: cluster-ca
login:
  enabled: true
  url: https://login.example.com
  insecureHTTP: true
  trustedProxies: [10.0.0.0/8]
  caConfigMap: login-ca
  pluginURL: https://tools.example.com/roster
  passwords: false
  providers:
  - {name: sso, kind: OIDC, issuer: "https://sso.example.com:9443/realm", clientID: roster, clientSecret: sso-login, caConfigMap: sso-ca}
  - {name: github, kind: GitHub, clientID: roster, clientSecret: github-login}
  - {name: actions, kind: Workload, issuer: "https://token.actions.githubusercontent.com"}
  replicas: 2
  nodeSelector: {pool: system}
  tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
  ingress: {enabled: true, className: traefik, tlsSecret: login-tls, annotations: {example.com/team: platform}}
networkPolicy:
  loginFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
monitoring:
  serviceMonitor: true
  alerts: true
  dashboard: true
  labels: {release: prometheus}
