---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: users.admin.kuberoster.io
spec:
  group: admin.kuberoster.io
  names:
    categories:
    - roster
    kind: User
    listKind: UserList
    plural: users
    shortNames:
    - ruser
    singular: user
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nickname
      name: Nickname
      type: string
    - jsonPath: .spec.email
      name: Email
      type: string
    - jsonPath: .spec.isAdmin
      name: Admin
      type: boolean
    - jsonPath: .spec.isActive
      name: Active
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="GrantsResolved")].status
      name: Resolved
      priority: 1
      type: string
    - jsonPath: .spec.expiresAt
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          User is a person or a bot. Its name is the username. Roster keeps a ServiceAccount of that name
          beside it and binds the ServiceAccount to the User's grants. A User holds nothing secret.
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
            description: spec is who the User is and what the User may do. An empty
              spec gives an account with no access.
            properties:
              copyOf:
                description: |-
                  copyOf is set by a hub on the copies that it keeps here. The hub undoes any edit to a copy,
                  except isActive: false.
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
              email:
                description: email is for people to read. It never authenticates anyone.
                maxLength: 254
                type: string
              expiresAt:
                description: expiresAt is when the User becomes as if inactive, such
                  as 2030-01-01T00:00:00Z.
                format: date-time
                maxLength: 35
                pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              grants:
                description: grants are the User's own roles and where they apply.
                  No grants means no access.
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
              groups:
                description: groups are the Groups, in the User's namespace, whose
                  grants the User also holds.
                items:
                  description: Membership puts a User in a Group.
                  properties:
                    expiresAt:
                      description: expiresAt is when the membership ends, such as
                        2030-01-01T00:00:00Z.
                      format: date-time
                      maxLength: 35
                      pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    name:
                      description: name is the name of a Group in the User's namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              identities:
                description: |-
                  identities are the accounts at providers, and the jobs, that may sign in as the User at the login
                  service. They are refused outside the directory namespace.
                items:
                  description: |-
                    Identity is an account at one of the login service's providers, or a job that one vouches for, that
                    may sign in as the User. Everything that it gives of email, subject and claims must match.
                  properties:
                    claims:
                      additionalProperties:
                        description: 'ClaimValue is the value of a token''s claim.
                          A number or a boolean is written as text: "74", "true".'
                        maxLength: 512
                        minLength: 1
                        type: string
                      description: claims must each equal the token's claim of that
                        name. A job's identity has only these.
                      maxProperties: 16
                      minProperties: 1
                      type: object
                      x-kubernetes-map-type: atomic
                    email:
                      description: |-
                        email counts only if the provider says that it verified the address. The first account to sign in
                        with it is the only one that can from then on.
                      maxLength: 254
                      pattern: ^[^@\s]+@[^@\s]+$
                      type: string
                    name:
                      description: name tells this identity from the others in the
                        list.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.:]*[A-Za-z0-9])?$
                      type: string
                    provider:
                      description: provider is the name of an entry in the login service's
                        --providers file.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    subject:
                      description: 'subject is the provider''s own ID for the account:
                        the "sub" claim, or GitHub''s numeric user ID.'
                      maxLength: 255
                      minLength: 1
                      type: string
                  required:
                  - name
                  - provider
                  type: object
                  x-kubernetes-validations:
                  - message: give at least one of email, subject and claims
                    rule: has(self.email) || has(self.subject) || has(self.claims)
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              isActive:
                default: true
                description: |-
                  isActive false suspends the User: the ServiceAccount, bindings and sessions go, and the grants
                  stay written down for a return. The default is true.
                type: boolean
              isAdmin:
                default: false
                description: isAdmin makes the User a cluster-admin. It is refused
                  outside the directory namespace.
                type: boolean
              kubeconfigSecret:
                description: |-
                  kubeconfigSecret asks for a Secret beside the User with a kubeconfig that Roster keeps fresh.
                  It is meant for bots.
                properties:
                  expirationSeconds:
                    default: 86400
                    description: |-
                      expirationSeconds is how long each token should last, from 10 minutes to a year. The default is
                      a day. The API server may shorten it.
                    format: int64
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    maximum: 31536000
                    minimum: 600
                    type: integer
                  name:
                    description: name is the Secret's name. The kubeconfig is under
                      the key "config".
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              nickname:
                description: nickname is the name to show, in any script.
                maxLength: 256
                type: string
              password:
                description: |-
                  password points at a Secret that holds the User's password for the login service. Leave it out
                  to let the person choose one by invite. The password itself never goes here.
                properties:
                  secretKeyRef:
                    description: secretKeyRef selects a key of a Secret in the User's
                      namespace.
                    properties:
                      key:
                        description: key is the key in the Secret's data.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - secretKeyRef
                type: object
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
              tel:
                description: tel is a phone number, kept as typed.
                maxLength: 64
                type: string
            type: object
          status:
            description: status is what the controller last saw. Nothing reads it
              to decide access.
            properties:
              conditions:
                description: |-
                  conditions are Ready (the ServiceAccount exists and every grant that can be bound is bound),
                  GrantsResolved (no grant is refused or names something missing) and, with spec.kubeconfigSecret,
                  KubeconfigReady.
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
              observedGeneration:
                description: observedGeneration is the metadata.generation that this
                  status describes.
                format: int64
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: self >= 0
                type: integer
              serviceAccount:
                description: serviceAccount is the name of the User's ServiceAccount,
                  while there is one.
                maxLength: 253
                type: string
              signIn:
                description: |-
                  signIn is how the User signs in, and when they last did. It is absent for a User who has never
                  had a credential.
                properties:
                  code:
                    description: code is true if the person has an authenticator app.
                    type: boolean
                  inviteExpiresAt:
                    description: inviteExpiresAt is the end of an invite that is yet
                      to be accepted. It may have passed.
                    format: date-time
                    maxLength: 35
                    pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  lastSignInAt:
                    description: lastSignInAt is a sign-in on the last day, in UTC,
                      that had one.
                    format: date-time
                    maxLength: 35
                    pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  longLived:
                    description: longLived has the kinds of credential of the User
                      that last for over a day.
                    items:
                      description: LongLivedCredential stands for all of a User's
                        long-lived credentials of one kind.
                      properties:
                        expiresAt:
                          description: expiresAt is when the last of them ends. A
                            bot's kubeconfig is renewed, and has none.
                          format: date-time
                          maxLength: 35
                          pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                          type: string
                        kind:
                          description: kind is "kubeconfig", "login" or "bot".
                          maxLength: 32
                          type: string
                      required:
                      - kind
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - kind
                    x-kubernetes-list-type: map
                  passkeys:
                    description: passkeys is how many the person has.
                    format: int32
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: self >= 0
                    type: integer
                  password:
                    description: password is true if the person has chosen one.
                    type: boolean
                  providers:
                    description: providers are those at which the person linked an
                      account while accepting an invite.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  unseenUntil:
                    description: |-
                      unseenUntil is the last time at which the User may have used some other credential without
                      Roster seeing it, such as a kubeconfig that has since ended.
                    format: date-time
                    maxLength: 35
                    pattern: ^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
