---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    controller-gen.kubebuilder.io/version: v0.23.0
  name: memberclusters.admin.kuberoster.io
spec:
  group: admin.kuberoster.io
  names:
    categories:
    - roster
    kind: MemberCluster
    listKind: MemberClusterList
    plural: memberclusters
    shortNames:
    - rcluster
    singular: membercluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.server
      name: Server
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.users
      name: Users
      type: integer
    - jsonPath: .status.behindSince
      name: Behind
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          MemberCluster is another cluster, into which this one copies the Users and Groups that have remote
          grants for it. It lives in roster-system. "kubectl roster cluster add" makes it, with its credential.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is how to reach the member.
            properties:
              certificateAuthorityData:
                description: certificateAuthorityData is the server's CA in PEM. Leave
                  it out for the system's roots.
                format: byte
                maxLength: 65536
                type: string
              leaving:
                description: |-
                  leaving true has the hub remove its copies, then its credential, then this object. The
                  admission policy refuses to delete a MemberCluster while the hub has a credential for it.
                type: boolean
              server:
                description: server is the address of the member's API server.
                maxLength: 512
                pattern: ^https://[^/?#@\s]+(/[^?#\s]*)?$
                type: string
              tlsServerName:
                description: tlsServerName is the name in the server's certificate,
                  if that is not the address's host.
                maxLength: 253
                type: string
            required:
            - server
            type: object
          status:
            description: status is what the hub's controller last saw. Nothing reads
              it to decide access.
            properties:
              behindSince:
                description: behindSince is since when the oldest pending change has
                  waited.
                format: date-time
                maxLength: 35
                pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              conditions:
                description: 'conditions holds Ready: the member answers, and has
                  confirmed every change.'
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      maxLength: 35
                      pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: self >= 0
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              credentialExpiresAt:
                description: credentialExpiresAt is when the hub's token ends, unless
                  the hub renews it first.
                format: date-time
                maxLength: 35
                pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              groups:
                description: groups counts the copies of Groups in the member.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                type: integer
              pending:
                description: |-
                  pending lists, as User/NAME and Group/NAME, what the member has yet to confirm. A single "*"
                  stands for everything: the list is too long, or the hub has not seen the member since it started.
                items:
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              problems:
                description: |-
                  problems are the first few clashes of names, refused writes, and grants that name something
                  that the member lacks.
                items:
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              seen:
                description: |-
                  seen is how far the hub has got with its own changes. The member has confirmed all of them,
                  except for what is pending.
                properties:
                  decisions:
                    description: decisions is the same for AccessDecisions.
                    type: string
                  deleted:
                    description: deleted are the UIDs of the Users, Groups, ServiceAccounts
                      and sessions that were deleted last.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  groupCount:
                    description: groupCount is the same for Groups.
                    format: int64
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    type: integer
                  groups:
                    description: groups is the same for Groups.
                    type: string
                  userCount:
                    description: userCount is how many Users the directory had at
                      that version. A deletion shows only here.
                    format: int64
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    type: integer
                  users:
                    description: users is the newest resourceVersion of a User in
                      the directory.
                    type: string
                type: object
              users:
                description: users counts the copies of Users in the member.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name takes lower-case letters and digits, with - between them,
            63 at most
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
