# The source of values.schema.json. "make generate" adds the definitions UserSpec and GroupSpec from the CRDs.
$schema: http://json-schema.org/draft-07/schema#
type: object
additionalProperties: false
properties:
  global: {type: object}
  image: {type: string, pattern: '^\S*$'}
  imagePullPolicy: {enum: [Always, IfNotPresent, Never]}
  imagePullSecrets: &objects {type: array, items: {type: object}}
  directory:
    type: string
    maxLength: 63
    pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
    not: {pattern: '^(default$|roster-system$|kube-)'}
  protectedNamespaces:
    type: array
    maxItems: 256
    items: {type: string, maxLength: 63, pattern: '^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$'}
  clusterURL: {type: string, pattern: '^(https://\S+)?$'}
  clusterCAConfigMap: {type: string}
  users:
    type: object
    propertyNames: &name
      maxLength: 253
      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'
    additionalProperties: {$ref: '#/definitions/UserSpec'}
  groups:
    type: object
    propertyNames: *name
    additionalProperties: {$ref: '#/definitions/GroupSpec'}
  controller:
    type: object
    additionalProperties: false
    properties:
      nameHold: {type: string, pattern: '^([0-9]+[smh])*$'}
      <<: &workload
        replicas: {type: integer, minimum: 0}
        extraArgs: &strings {type: array, items: {type: string}}
        resources: {type: object}
        podAnnotations: &labels {type: object, additionalProperties: {type: string}}
        priorityClassName: {type: string}
        nodeSelector: *labels
        tolerations: *objects
        affinity: {type: object}
      notifySecret: {type: string}
      notifyPort: {type: integer, minimum: 1, maximum: 65535}
  login:
    type: object
    additionalProperties: false
    properties:
      <<: *workload
      enabled: {type: boolean}
      url: {type: string, pattern: '^(https://[^/?#@\s]+/?)?$'}
      tlsSecret: {type: string}
      insecureHTTP: {type: boolean}
      trustedProxies: *strings
      caConfigMap: {type: string}
      pluginURL: {type: string, pattern: '^(https://\S+)?$'}
      passwords: {type: boolean}
      passkeys: {type: boolean}
      providers:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [name, kind]
          properties:
            name: {type: string, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
            kind: {enum: [OIDC, GitHub, Workload]}
            displayName: {type: string}
            issuer: {type: string, pattern: '^https://\S+$'}
            clientID: {type: string}
            clientSecret: {type: string, <<: *name}
            caConfigMap: {type: string, <<: *name}
          allOf:
          - if: {properties: {kind: {const: GitHub}}}
            else: {required: [issuer]}
          - if: {properties: {kind: {const: Workload}}}
            then: {properties: {clientID: false, clientSecret: false}}
            else: {required: [clientID, clientSecret]}
      service:
        type: object
        additionalProperties: false
        properties:
          type: {enum: [ClusterIP, NodePort, LoadBalancer]}
          annotations: *labels
      ingress:
        type: object
        additionalProperties: false
        properties:
          enabled: {type: boolean}
          className: {type: string}
          annotations: *labels
          tlsSecret: {type: string}
  networkPolicy:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      apiServerPorts: {type: array, minItems: 1, items: {type: integer, minimum: 1, maximum: 65535}}
      providerPorts: {type: array, items: {type: integer, minimum: 1, maximum: 65535}}
      metricsFrom: *objects
      loginFrom: *objects
  monitoring:
    type: object
    additionalProperties: false
    properties:
      serviceMonitor: {type: boolean}
      alerts: {type: boolean}
      dashboard: {type: boolean}
      labels: *labels
  standalone: {type: boolean}
