---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    controller-gen.kubebuilder.io/version: v0.23.0
  name: accessdecisions.admin.kuberoster.io
spec:
  group: admin.kuberoster.io
  names:
    kind: AccessDecision
    listKind: AccessDecisionList
    plural: accessdecisions
    shortNames:
    - rdecision
    singular: accessdecision
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.request
      name: Request
      type: string
    - jsonPath: .spec.verdict
      name: Verdict
      type: string
    - jsonPath: .spec.author
      name: Author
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
          AccessDecision approves, denies or ends an AccessRequest. It is written once. Its label
          admin.kuberoster.io/request must repeat spec.requestUID.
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
            description: spec is who decided what. It cannot be changed.
            properties:
              author:
                description: author is the username of whoever creates the decision,
                  as "kubectl auth whoami" shows it.
                maxLength: 512
                minLength: 1
                type: string
              group:
                description: group repeats the request's spec.group.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              reason:
                description: reason says why.
                maxLength: 256
                type: string
              request:
                description: request is the name of the AccessRequest.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              requestUID:
                description: requestUID is the UID of that request.
                maxLength: 36
                pattern: ^[0-9a-f]([-0-9a-f]*[0-9a-f])?$
                type: string
              user:
                description: user repeats the request's spec.user.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              verdict:
                description: verdict is Approve, Deny or End.
                enum:
                - Approve
                - Deny
                - End
                maxLength: 7
                type: string
            required:
            - author
            - group
            - request
            - requestUID
            - user
            - verdict
            type: object
            x-kubernetes-validations:
            - message: a decision cannot be changed
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
