---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: accessrequests.admin.kuberoster.io
spec:
  group: admin.kuberoster.io
  names:
    kind: AccessRequest
    listKind: AccessRequestList
    plural: accessrequests
    shortNames:
    - rrequest
    singular: accessrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.user
      name: User
      type: string
    - jsonPath: .spec.group
      name: Group
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.endsAt
      name: Ends
      type: string
    - jsonPath: .status.approvers
      name: Approvers
      priority: 1
      type: string
    - jsonPath: .spec.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          AccessRequest asks for membership of a Group, for a time. It exists only in the directory. It is written once:
          what becomes of it follows from its AccessDecisions and the clock.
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
            description: spec is what is asked for. It cannot be changed.
            properties:
              author:
                description: |-
                  author is the username of whoever creates the request, as "kubectl auth whoami" shows it. If that is not
                  the User's own, the author must be an approver, and the request counts as their approval.
                maxLength: 512
                minLength: 1
                type: string
              durationSeconds:
                description: durationSeconds is how long the access lasts, from the
                  last approval needed.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                maximum: 31536000
                minimum: 1
                type: integer
              group:
                description: group is the name of the Group that is asked for.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              groupUID:
                description: groupUID is the UID of that Group.
                maxLength: 36
                pattern: ^[0-9a-f]([-0-9a-f]*[0-9a-f])?$
                type: string
              reason:
                description: reason says why, for the approvers and for access reviews.
                maxLength: 256
                pattern: \S
                type: string
              rules:
                description: rules is a copy of the Group's spec.requests. The request
                  ends if the two differ before it is approved.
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
              serviceAccountUID:
                description: serviceAccountUID is the UID of the User's ServiceAccount.
                  The request ends with that ServiceAccount.
                maxLength: 36
                pattern: ^[0-9a-f]([-0-9a-f]*[0-9a-f])?$
                type: string
              user:
                description: user is the name of the User who is to hold the access.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            required:
            - author
            - durationSeconds
            - group
            - groupUID
            - reason
            - rules
            - serviceAccountUID
            - user
            type: object
            x-kubernetes-validations:
            - message: a request cannot be changed; end it and ask again
              rule: self == oldSelf
          status:
            description: status is what the controller last saw. Nothing reads it
              to decide access.
            properties:
              approvers:
                description: approvers are those whose approval counts.
                items:
                  maxLength: 512
                  type: string
                maxItems: 3
                type: array
                x-kubernetes-list-type: atomic
              endsAt:
                description: endsAt is when the request lapses, expires or did end.
                format: date-time
                maxLength: 35
                pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              makesAdministrator:
                description: |-
                  makesAdministrator is true if the Group's grants lead to control of the whole cluster. Its holder could
                  then keep access after the request has ended.
                type: boolean
              message:
                description: message says who ended the request and why, or what holds
                  it up.
                maxLength: 1024
                type: string
              phase:
                description: |-
                  phase is Waiting, Approved (the access is on its way), Active, Ending (the access has yet to go), or one of
                  the final Denied, Ended, Expired and Lapsed.
                maxLength: 16
                type: string
              startedAt:
                description: startedAt is the time of the last approval needed, if
                  the request ever gave access.
                format: date-time
                maxLength: 35
                pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
