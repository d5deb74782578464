# The image with the controller and the login service, with its tag or digest. Required.
image: ""
imagePullPolicy: IfNotPresent
# Such as [{name: my-registry}].
imagePullSecrets: []

# The namespace whose Users and Groups may reach the whole cluster. The chart creates it.
directory: roster-users

# Names and globs of the namespaces that a grant's globs and selectors never match, whatever the role.
# The directory and roster-system are always protected. A list of your own replaces this one.
protectedNamespaces: ["kube-*", "openshift*", "gke-*", "gmp-*"]

# The API server's address as people and bots reach it, for the kubeconfigs that Roster writes.
# Needed for spec.kubeconfigSecret and for the login service.
clusterURL: ""
# A ConfigMap in roster-system whose ca.crt is the CA of clusterURL, if that is not the cluster's own.
# An empty ca.crt means a public CA.
clusterCAConfigMap: ""

# Users and Groups in the directory: each name with its spec. Removing one here deletes it.
#   groups:
#     developers:
#       grants: [{name: dev, clusterRole: edit, namespaces: [dev]}]
#   users:
#     alice:
#       groups: [{name: developers}]
users: {}
groups: {}

controller:
  replicas: 2
  # How long a reused name waits for its access, such as 30s. It must outlast every cache of tokens in
  # front of the API server. Empty is the controller's default, which covers vcluster.
  nameHold: ""
  # A Secret in roster-system whose key "url" is a Slack-compatible webhook, for requests: see docs/requests.md.
  notifySecret: ""
  # The webhook's port, which the NetworkPolicy then lets the controller reach.
  notifyPort: 443
  extraArgs: []
  # The requests suit up to 10,000 Users: see docs/performance.md.
  # There is no memory limit by default: a controller that is killed for its size revokes nothing.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

login:
  enabled: false
  # The address at which people reach the service, such as https://login.example.com.
  url: ""
  # Set exactly one of these two: a kubernetes.io/tls Secret in roster-system for the pod to serve,
  # or plain HTTP from a proxy that ends TLS.
  tlsSecret: ""
  insecureHTTP: false
  # The CIDRs of proxies whose X-Forwarded-For is believed.
  trustedProxies: []
  # A ConfigMap in roster-system whose ca.crt is the CA of url, if that is a private one, and where people
  # download kubectl-roster. The account page offers both.
  caConfigMap: ""
  pluginURL: ""
  # The ways to sign in: see docs/sso.md and docs/ci.md.
  passwords: true
  passkeys: true
  # clientSecret is a Secret in roster-system with the key clientSecret, and caConfigMap a ConfigMap there with ca.crt.
  #   - {name: google, kind: OIDC, issuer: "https://accounts.google.com", clientID: ID, clientSecret: google-login}
  #   - {name: actions, kind: Workload, issuer: "https://token.actions.githubusercontent.com"}
  providers: []
  replicas: 1
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  service:
    type: ClusterIP
    annotations: {}
  ingress:
    # The host is that of login.url.
    enabled: false
    className: ""
    annotations: {}
    # The Ingress's certificate; by default login.tlsSecret.
    tlsSecret: ""

networkPolicy:
  enabled: true
  # Pods may connect only to DNS and to these ports. One must be the port of the API server's
  # endpoints: kubectl get endpointslice kubernetes -n default
  apiServerPorts: [443, 6443, 8443]
  # With providers, the login service may also connect to 443, to each issuer's port, and to these.
  providerPorts: []
  # Who may reach the metrics and the login service, as NetworkPolicy peers. Empty is anyone.
  metricsFrom: []
  loginFrom: []

monitoring:
  # The first two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, for your Prometheus's selectors.
  labels: {}

# For "helm template": adds the roster-system namespace and leaves out what only a Helm release needs.
standalone: false
