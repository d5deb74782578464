---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: groups.admin.kuberoster.io
spec:
  group: admin.kuberoster.io
  names:
    categories:
    - roster
    kind: Group
    listKind: GroupList
    plural: groups
    shortNames:
    - rgroup
    singular: group
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.members
      name: Members
      type: integer
    - jsonPath: .status.conditions[?(@.type=="GrantsResolved")].status
      name: Resolved
      type: string
    - jsonPath: .spec.requests.from
      name: Requests-From
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Group is a set of grants. Users in the same namespace join it
          by naming it in spec.groups.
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
            default: {}
            description: spec is what the members may do.
            properties:
              copyOf:
                description: |-
                  copyOf is set by a hub on the copies that it keeps here. Only Users copied by the same hub
                  can be members of a copy.
                properties:
                  accountUID:
                    description: accountUID is the UID of the original User's ServiceAccount.
                      When that is replaced, so is the copy.
                    maxLength: 64
                    type: string
                  hub:
                    description: hub is the UID of the hub's roster-system namespace.
                    maxLength: 64
                    minLength: 1
                    type: string
                  uid:
                    description: uid is the original's UID. It is absent once the
                      hub has emptied the copy.
                    maxLength: 64
                    type: string
                required:
                - hub
                type: object
                x-kubernetes-map-type: atomic
              externalSubjects:
                description: externalSubjects are identities from elsewhere, such
                  as an OIDC group, that get the same grants.
                items:
                  description: ExternalSubject is a user or group that the API server
                    authenticates by other means.
                  properties:
                    kind:
                      description: kind is User or Group, as in an RBAC subject.
                      enum:
                      - User
                      - Group
                      maxLength: 5
                      type: string
                    name:
                      description: name is the name as the API server sees it. It
                        may not start with "system:".
                      maxLength: 512
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'names that start with system: belong to Kubernetes'
                        rule: '!self.startsWith(''system:'')'
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - kind
                - name
                x-kubernetes-list-type: map
              grants:
                description: grants are the roles that every member holds, and where
                  they apply.
                items:
                  description: |-
                    Grant gives one role in one set of places. It names exactly one of role and clusterRole, and exactly
                    one of namespaces, namespaceSelector and clusterWide.
                  properties:
                    clusterRole:
                      description: clusterRole is the name of a ClusterRole, such
                        as view, edit or admin.
                      maxLength: 253
                      pattern: ^[^/%\x00-\x1f\x7f]+$
                      type: string
                    clusterWide:
                      description: |-
                        clusterWide true binds the clusterRole with a ClusterRoleBinding. That reaches the directory too,
                        so a role that reads Secrets or mints tokens (edit, admin) makes an administrator: prefer
                        namespaces: ["*"].
                      type: boolean
                    expiresAt:
                      description: expiresAt is when the grant ends, such as 2030-01-01T00:00:00Z.
                      format: date-time
                      maxLength: 35
                      pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    name:
                      description: name tells this grant from the others in the list,
                        so that several tools can share the list.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$
                      type: string
                    namespaceSelector:
                      description: |-
                        namespaceSelector picks namespaces by label. It passes over the same namespaces as a glob.
                        Whoever may label a namespace decides whether it matches.
                      properties:
                        matchExpressions:
                          description: matchExpressions are further conditions on
                            the namespace's labels.
                          items:
                            description: LabelRequirement is one condition on a label.
                            properties:
                              key:
                                description: key is the label's key.
                                maxLength: 317
                                pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              operator:
                                description: operator is In, NotIn, Exists or DoesNotExist.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 12
                                type: string
                              values:
                                description: values are the values for In and NotIn.
                                items:
                                  description: LabelValue is the value of a label.
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: In and NotIn need values; Exists and DoesNotExist
                                take none
                              rule: (self.operator == 'In' || self.operator == 'NotIn')
                                == (has(self.values) && size(self.values) > 0)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: matchLabels are labels that the namespace must
                            have.
                          maxProperties: 16
                          type: object
                          x-kubernetes-validations:
                          - message: keys must be label keys
                            rule: self.all(k, size(k) <= 317 && k.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: 'needs a matchLabels entry or an In or Exists expression;
                          for every namespace write namespaces: [''*'']'
                        rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                          || (has(self.matchExpressions) && self.matchExpressions.exists(e,
                          e.operator == 'In' || e.operator == 'Exists'))
                    namespaces:
                      description: |-
                        namespaces are names, or globs in which * stands for any text. A glob passes over protected
                        namespaces, such as kube-system, and those where the role would make an administrator. To give one
                        of those, name it exactly.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason says why, for the audit log and access reviews.
                      maxLength: 256
                      type: string
                    role:
                      description: role is the name of a Role. It is bound in each
                        of the grant's namespaces that has it.
                      maxLength: 253
                      pattern: ^[^/%\x00-\x1f\x7f]+$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: name exactly one of role and clusterRole
                    rule: has(self.role) != has(self.clusterRole)
                  - message: 'name exactly one of namespaces, namespaceSelector and
                      clusterWide: true; clusterWide needs a clusterRole'
                    rule: 'has(self.clusterWide) && self.clusterWide ? !has(self.namespaces)
                      && !has(self.namespaceSelector) && !has(self.role) : has(self.namespaces)
                      != has(self.namespaceSelector)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              remoteGrants:
                description: remoteGrants are roles in member clusters. They are refused
                  outside the directory namespace.
                items:
                  description: RemoteGrant is a grant in member clusters. It gives
                    nothing in the cluster where it is written.
                  properties:
                    clusterRole:
                      description: clusterRole is the name of a ClusterRole, such
                        as view, edit or admin.
                      maxLength: 253
                      pattern: ^[^/%\x00-\x1f\x7f]+$
                      type: string
                    clusterWide:
                      description: |-
                        clusterWide true binds the clusterRole with a ClusterRoleBinding. That reaches the directory too,
                        so a role that reads Secrets or mints tokens (edit, admin) makes an administrator: prefer
                        namespaces: ["*"].
                      type: boolean
                    clusters:
                      description: |-
                        clusters are the names of MemberClusters, or globs in which * stands for any text. A glob also
                        covers the members that join later.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    expiresAt:
                      description: expiresAt is when the grant ends, such as 2030-01-01T00:00:00Z.
                      format: date-time
                      maxLength: 35
                      pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    name:
                      description: name tells this grant from the others in the list,
                        so that several tools can share the list.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$
                      type: string
                    namespaceSelector:
                      description: |-
                        namespaceSelector picks namespaces by label. It passes over the same namespaces as a glob.
                        Whoever may label a namespace decides whether it matches.
                      properties:
                        matchExpressions:
                          description: matchExpressions are further conditions on
                            the namespace's labels.
                          items:
                            description: LabelRequirement is one condition on a label.
                            properties:
                              key:
                                description: key is the label's key.
                                maxLength: 317
                                pattern: ^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                type: string
                              operator:
                                description: operator is In, NotIn, Exists or DoesNotExist.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                maxLength: 12
                                type: string
                              values:
                                description: values are the values for In and NotIn.
                                items:
                                  description: LabelValue is the value of a label.
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: In and NotIn need values; Exists and DoesNotExist
                                take none
                              rule: (self.operator == 'In' || self.operator == 'NotIn')
                                == (has(self.values) && size(self.values) > 0)
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: matchLabels are labels that the namespace must
                            have.
                          maxProperties: 16
                          type: object
                          x-kubernetes-validations:
                          - message: keys must be label keys
                            rule: self.all(k, size(k) <= 317 && k.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: 'needs a matchLabels entry or an In or Exists expression;
                          for every namespace write namespaces: [''*'']'
                        rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                          || (has(self.matchExpressions) && self.matchExpressions.exists(e,
                          e.operator == 'In' || e.operator == 'Exists'))
                    namespaces:
                      description: |-
                        namespaces are names, or globs in which * stands for any text. A glob passes over protected
                        namespaces, such as kube-system, and those where the role would make an administrator. To give one
                        of those, name it exactly.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?$
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason says why, for the audit log and access reviews.
                      maxLength: 256
                      type: string
                    role:
                      description: role is the name of a Role. It is bound in each
                        of the grant's namespaces that has it.
                      maxLength: 253
                      pattern: ^[^/%\x00-\x1f\x7f]+$
                      type: string
                  required:
                  - clusters
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: name exactly one of role and clusterRole
                    rule: has(self.role) != has(self.clusterRole)
                  - message: 'name exactly one of namespaces, namespaceSelector and
                      clusterWide: true; clusterWide needs a clusterRole'
                    rule: 'has(self.clusterWide) && self.clusterWide ? !has(self.namespaces)
                      && !has(self.namespaceSelector) && !has(self.role) : has(self.namespaces)
                      != has(self.namespaceSelector)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requests:
                description: requests lets people ask to be members for a time. It
                  is refused outside the directory namespace.
                properties:
                  approvals:
                    default: 1
                    description: |-
                      approvals is how many people must approve, up to 3. The default is 1. 0 is break-glass: the access
                      comes at once, with a notification and an alert.
                    format: int32
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    maximum: 3
                    minimum: 0
                    type: integer
                  approvers:
                    description: approvers names the Groups whose members may approve.
                      Administrators always may.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  from:
                    description: from names the Groups whose members may ask.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  maxDurationSeconds:
                    description: maxDurationSeconds is the longest time that one may
                      ask for, up to a year.
                    format: int64
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    maximum: 31536000
                    minimum: 1
                    type: integer
                required:
                - from
                - maxDurationSeconds
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            description: status is what the controller last saw. Nothing reads it
              to decide access.
            properties:
              conditions:
                description: 'conditions holds GrantsResolved: no grant is refused
                  or names something missing.'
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
              members:
                description: members counts the active Users whose membership has
                  not ended.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                type: integer
              observedGeneration:
                description: observedGeneration is the metadata.generation that this
                  status describes.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
