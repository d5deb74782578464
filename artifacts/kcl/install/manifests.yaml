# Code generated from artifacts/install and artifacts/deploy by make generate. DO NOT EDIT.
---
apiVersion: v1
kind: Namespace
metadata:
  name: roster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: v1
kind: Namespace
metadata:
  name: "roster-users"
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# A pod in the directory could run as anyone's ServiceAccount.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
  namespace: "roster-users"
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  hard:
    pods: "0"
---
# An allowlist: a change to any field of spec needs "bind" on ClusterRoles unless it is listed here as
# harmless, so a field added later is guarded by default.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: roster
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [admin.kuberoster.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [users, groups]
    - apiGroups: [admin.kuberoster.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [accessrequests, accessdecisions, memberclusters]
    - apiGroups: [admin.kuberoster.io]
      apiVersions: ["*"]
      operations: [DELETE]
      resources: [users]
  variables:
  # The controller and the plugin read the directory's name from here.
  - name: directory
    expression: "'roster-users'"
  # No rule uses this. They read it too, to know what patterns pass over.
  - name: protectedNamespaces
    expression: '["kube-*","openshift*","gke-*","gmp-*"]'
  - name: inDirectory
    expression: request.namespace == variables.directory
  - name: mayBind
    expression: >-
      authorizer.group('rbac.authorization.k8s.io').resource('clusterroles')
      .namespace(variables.inDirectory ? '' : request.namespace).check('bind').allowed()
  - name: writesUserOrGroup
    expression: request.kind.kind in ['User', 'Group'] && object != null
  - name: after
    expression: dyn(object).spec
  - name: before
    expression: "oldObject == null ? dyn({}) : dyn(oldObject).spec"
  - name: changed
    expression: >-
      variables.after.filter(k, !(k in variables.before) || variables.before[k] != variables.after[k]) +
      variables.before.filter(k, !(k in variables.after))
  # Each entry was there before, ends no later, and lists no new namespace or cluster.
  - name: narrowed
    expression: >-
      ['grants', 'remoteGrants', 'groups', 'externalSubjects', 'identities'].filter(list, !(list in variables.after) ||
        variables.after[list].all(entry, list in variables.before && (entry in variables.before[list] ||
          variables.before[list].exists(was, was.name == entry.name &&
            was.all(k, k in entry) &&
            entry.all(k, k in was && was[k] == entry[k] ||
              k == 'expiresAt' && (!(k in was) || timestamp(entry[k]) <= timestamp(was[k])) ||
              k in ['namespaces', 'clusters'] && k in was && sets.contains(was[k], entry[k]))))))
  - name: guarded
    expression: >-
      variables.changed.filter(k, !(
        k in ['nickname', 'email', 'tel'] ||
        k == 'isAdmin' && !variables.after.isAdmin ||
        k == 'isActive' && (oldObject == null || !variables.after.isActive) ||
        k == 'expiresAt' && k in variables.after &&
          (!(k in variables.before) || timestamp(variables.after[k]) <= timestamp(variables.before[k])) ||
        k in ['kubeconfigSecret', 'requests'] && !(k in variables.after) ||
        k in variables.narrowed))
  # A server-side apply that changes nothing still makes its author an owner of what it repeats, and
  # that would then survive when its first owner drops it.
  - name: owners
    expression: >-
      [object, oldObject].map(o, o == null || !has(o.metadata.managedFields) ? dyn([]) :
        dyn(o).metadata.managedFields.filter(m, has(m.manager) && has(m.fieldsV1) && 'f:spec' in m.fieldsV1))
  - name: pinsAccess
    expression: >-
      oldObject != null && variables.owners[0].exists(m, m.fieldsV1['f:spec'].exists(k,
        k in ['f:grants', 'f:remoteGrants', 'f:groups', 'f:externalSubjects', 'f:identities'] ?
          m.fieldsV1['f:spec'][k].exists(item, '.' in m.fieldsV1['f:spec'][k][item] &&
            !variables.owners[1].exists(was, was.manager == m.manager && was.operation == m.operation &&
              k in was.fieldsV1['f:spec'] && item in was.fieldsV1['f:spec'][k] && '.' in was.fieldsV1['f:spec'][k][item])) :
          !(k in ['.', 'f:nickname', 'f:email', 'f:tel', 'f:isActive', 'f:expiresAt'] ||
            k == 'f:isAdmin' && !variables.after.isAdmin ||
            variables.owners[1].exists(was, was.manager == m.manager && was.operation == m.operation && k in was.fieldsV1['f:spec']))))
  - name: needed
    expression: >-
      ' needs the verb "bind" on clusterroles.rbac.authorization.k8s.io ' +
      (variables.inDirectory ? 'cluster-wide' : 'in namespace ' + request.namespace)
  - name: isAdministrator
    expression: >-
      variables.inDirectory ? variables.mayBind :
        authorizer.group('rbac.authorization.k8s.io').resource('clusterroles').check('bind').allowed()
  # Tokens die only if the controller sees a suspension, so it may not be undone before that. There is no
  # clock here: an expiry counts as a suspension if it had passed when the User was last written.
  - name: returns
    expression: >-
      request.operation == 'UPDATE' && oldObject.metadata.generation > 1 && request.kind.kind == 'User' && (
        'isActive' in variables.guarded ||
        'expiresAt' in variables.guarded && 'expiresAt' in variables.before &&
          variables.owners[1].exists(m, has(m.time) && timestamp(m.time) >= timestamp(variables.before.expiresAt)))
  - name: signatures
    expression: >-
      [object, oldObject].map(o, o != null && has(o.metadata.annotations) && 'admin.kuberoster.io/changed-by' in o.metadata.annotations ?
        string(o.metadata.annotations['admin.kuberoster.io/changed-by']) : '')
  - name: status
    expression: "has(dyn(oldObject).status) ? dyn(oldObject).status : dyn({})"
  - name: isRecord
    expression: request.kind.kind in ['AccessRequest', 'AccessDecision']
  - name: isRequest
    expression: request.kind.kind == 'AccessRequest'
  - name: isNewRecord
    expression: variables.isRecord && request.operation == 'CREATE'
  - name: meta
    expression: dyn(object).metadata
  - name: accountPrefix
    expression: "'system:serviceaccount:' + variables.directory + ':'"
  # The caller's name in the directory, or empty. Plain impersonation has no UID.
  - name: person
    expression: >-
      request.userInfo.username.startsWith(variables.accountPrefix) && has(request.userInfo.uid) ?
        request.userInfo.username.substring(size(variables.accountPrefix)) : ''
  - name: isHolder
    expression: request.userInfo.username == variables.accountPrefix + variables.after.user
  - name: mayAsk
    expression: >-
      variables.person != '' && request.userInfo.uid == variables.after.serviceAccountUID &&
      authorizer.group('admin.kuberoster.io').resource('groups').namespace(variables.directory).name(variables.after.group).check('request').allowed()
  # The verb must be for this Group by name. A role with every verb on Groups makes nobody an approver.
  - name: isApprover
    expression: >-
      variables.person != '' && [string(variables.after.group), ''].all(name, (name != '') ==
        authorizer.group('admin.kuberoster.io').resource('groups').namespace(variables.directory).name(name).check('approve').allowed())
  # An import's record, after and before. It decides whose row is whose, and what a sync takes away.
  - name: imported
    expression: >-
      [object, oldObject].map(o, ['id', 'list', 'groups', 'address'].map(k, 'admin.kuberoster.io/imported-' + k).map(k,
        has(o.metadata.annotations) && k in o.metadata.annotations ? string(o.metadata.annotations[k]) : ''))
  validations:
  - expression: "!variables.isNewRecord || variables.inDirectory"
    messageExpression: "'requests and decisions exist only in the directory namespace ' + variables.directory"
    reason: Forbidden
  - expression: "!variables.isNewRecord || variables.after.author == request.userInfo.username"
    messageExpression: "'spec.author must be your own username, ' + request.userInfo.username"
    reason: Forbidden
  - expression: "!variables.isNewRecord || !variables.isHolder || !variables.isRequest || variables.mayAsk"
    messageExpression: "'you may not ask for ' + variables.after.group + ', or spec.serviceAccountUID is not that of your credential'"
    reason: Forbidden
  - expression: "!variables.isNewRecord || !variables.isHolder || variables.isRequest || variables.after.verdict == 'End'"
    message: nobody approves or denies their own request; its holder can only end it
    reason: Forbidden
  - expression: "!variables.isNewRecord || variables.isHolder || variables.mayBind || variables.isApprover"
    messageExpression: "'you are not an approver of ' + variables.after.group"
    reason: Forbidden
  # An owner would have the garbage collector delete a denial. A finalizer would keep a record for ever.
  - expression: >-
      !variables.isRecord || object == null || !has(variables.meta.ownerReferences) && (!has(variables.meta.finalizers) ||
        oldObject != null && has(oldObject.metadata.finalizers) && sets.contains(oldObject.metadata.finalizers, variables.meta.finalizers))
    message: a request or decision takes no owner and no finalizer
    reason: Forbidden
  - expression: >-
      !variables.isNewRecord || !variables.isRequest || !has(variables.meta.labels) ||
      variables.meta.labels.all(k, !k.startsWith('admin.kuberoster.io/'))
    message: only the controller sets a request's labels under admin.kuberoster.io/
    reason: Forbidden
  - expression: >-
      !variables.isNewRecord || variables.isRequest ||
      variables.meta.?labels[?'admin.kuberoster.io/request'].orValue('') == variables.after.requestUID
    message: a decision needs the label admin.kuberoster.io/request, with the value of spec.requestUID
    reason: Invalid
  # The next two bound what one person can store, even while the controller is down.
  - expression: >-
      !variables.isNewRecord || variables.mayBind || variables.person != '' && variables.meta.name.startsWith(variables.person + '-') &&
      variables.meta.name.substring(size(variables.person)).matches(variables.isRequest ? '^-[1-9][0-9]{2}$' : '^-[1-9][0-9]{3}$')
    messageExpression: >-
      'the name must be ' + variables.person + '-N, with N from ' + (variables.isRequest ? '100 to 999' : '1000 to 9999')
    reason: Invalid
  - expression: >-
      !variables.isNewRecord || variables.mayBind || size(variables.meta.?labels.orValue({})) <= 8 &&
      size(variables.meta.?annotations.orValue({})) <= 8 && (!has(variables.meta.annotations) ||
        size(bytes(variables.meta.annotations.map(k, k + variables.meta.annotations[k]).join())) <= 4096) &&
      size(variables.meta.?managedFields.orValue([])) <= 1 && variables.meta.?managedFields.orValue([]).all(m,
        size(m.?apiVersion.orValue('')) <= 32 && (!has(m.fieldsV1) || m.fieldsV1.all(a, a in ['f:metadata', 'f:spec'] &&
          size(m.fieldsV1[a]) <= 10 && m.fieldsV1[a].all(b, size(b) <= 24 &&
            size(m.fieldsV1[a][b]) <= (b in ['f:labels', 'f:annotations'] ? 9 : 0) &&
            m.fieldsV1[a][b].all(c, size(bytes(c)) <= 320 && size(m.fieldsV1[a][b][c]) == 0)))))
    message: the metadata is too large; the limit is 8 labels, and 8 annotations of 4 KiB in all
    reason: Invalid
  # The garbage collector still has to drop its own finalizer, and the namespace controller to empty the directory.
  - expression: >-
      !variables.isRecord || variables.isNewRecord || !variables.inDirectory || variables.mayBind ||
      (object == null ? namespaceObject.status.phase == 'Terminating' :
        has(oldObject.metadata.deletionTimestamp) && object.metadata.?labels == oldObject.metadata.?labels)
    messageExpression: "'a request or decision is written once; changing or deleting one' + variables.needed"
    reason: Forbidden
  # No schema bounds this nesting, and a list that is too deep stops kubectl. Real entries have four levels.
  # Administrators skip the walk, so that nothing already in an object can keep them from suspending it.
  - expression: >-
      variables.isAdministrator || object == null || !has(object.metadata.managedFields) ||
      dyn(object).metadata.managedFields.filter(m, has(m.fieldsV1)).map(m, m.fieldsV1).all(f,
        f.all(a, f[a].all(b, f[a][b].all(c, f[a][b][c].all(d, f[a][b][c][d].all(e, size(f[a][b][c][d][e]) == 0))))))
    message: metadata.managedFields nests deeper than any field; leave it out
    reason: Invalid
  # The hub sends its credential to a member's address. The namespace controller still has to empty roster-system.
  - expression: >-
      request.kind.kind != 'MemberCluster' || variables.isAdministrator || object == null && namespaceObject.status.phase == 'Terminating'
    message: writing a MemberCluster needs the verb "bind" on clusterroles.rbac.authorization.k8s.io cluster-wide
    reason: Forbidden
  - expression: request.kind.kind != 'MemberCluster' || request.operation != 'CREATE' || request.namespace == 'roster-system'
    message: a MemberCluster exists only in the namespace roster-system
    reason: Forbidden
  # The hub brings a deleted copy back, active. An active one counts too: a finalizer could put its delete off until it is suspended.
  - expression: >-
      request.kind.kind != 'User' || object != null || !('copyOf' in variables.before) || variables.mayBind ||
      namespaceObject.status.phase == 'Terminating'
    messageExpression: "'this User is a copy, which its hub brings back without any suspension; deleting it' + variables.needed"
    reason: Forbidden
  - expression: "!variables.writesUserOrGroup || variables.inDirectory || !('remoteGrants' in variables.guarded || 'copyOf' in variables.guarded)"
    messageExpression: "'spec.remoteGrants and spec.copyOf are allowed only in the directory namespace ' + variables.directory"
    reason: Forbidden
  - expression: "!variables.writesUserOrGroup || variables.inDirectory || !('identities' in variables.guarded)"
    messageExpression: "'spec.identities is allowed only in the directory namespace ' + variables.directory"
    reason: Forbidden
  - expression: "!variables.writesUserOrGroup || variables.mayBind || size(variables.guarded) == 0"
    messageExpression: >-
      'this change to spec.' + variables.guarded.map(k, string(k)).join(', spec.') + variables.needed
    reason: Forbidden
  # A hub that leaves hands a suspended copy over, with nothing else in it.
  - expression: >-
      !variables.writesUserOrGroup || !('copyOf' in variables.before) || 'copyOf' in variables.after ||
      request.kind.kind == 'User' && variables.after.all(k, k in ['isActive', 'isAdmin'] && !variables.after[k])
    message: spec.copyOf cannot be removed, since the hub could then no longer take this access away; make the change on the hub
    reason: Forbidden
  - expression: "!variables.writesUserOrGroup || variables.mayBind || !variables.pinsAccess"
    messageExpression: "'taking ownership of access in metadata.managedFields' + variables.needed + '; apply only the fields that you change'"
    reason: Forbidden
  - expression: >-
      !variables.returns || !('serviceAccount' in variables.status) &&
        'observedGeneration' in variables.status && variables.status.observedGeneration == oldObject.metadata.generation
    message: the controller has not carried out the suspension yet, so the old tokens would work again; try again once it has
    reason: Forbidden
  - expression: >-
      !variables.writesUserOrGroup || oldObject == null || !('kubeconfigSecret' in variables.guarded) || 'kubeconfigSecret' in variables.before ||
      !('conditions' in variables.status) ||
      !variables.status.conditions.exists(c, c.type == 'KubeconfigReady' || c.reason == 'RevocationPending')
    message: the controller has not carried out the last revocation yet, so the old tokens would work again; try again once it has
    reason: Forbidden
  - expression: >-
      request.operation != 'UPDATE' || request.kind.kind != 'User' ||
      variables.imported[0][0] == variables.imported[1][0] && variables.imported[0][3] == variables.imported[1][3] &&
        variables.imported[1][1] in ['', variables.imported[0][1]] &&
        (!('groups' in variables.after) || variables.after.groups.all(g, has(g.expiresAt) ||
          g.name in variables.imported[0][2].split(',') || !(g.name in variables.imported[1][2].split(',')))) ||
      variables.mayBind
    messageExpression: "'changing the employee ID, the address, the list or the Groups that an import recorded' + variables.needed"
    reason: Forbidden
  # The history names the author of a change from this annotation. Administrators may copy it, as a restore does.
  - expression: >-
      !variables.writesUserOrGroup || variables.signatures[0] in ['', variables.signatures[1]] || variables.isAdministrator ||
      (oldObject == null || object.metadata.generation > oldObject.metadata.generation) && variables.signatures[0] ==
        string(object.metadata.generation) + '/' + (oldObject == null ? '' : string(dyn(object).metadata.uid)) + '/' + request.userInfo.username
    message: the annotation admin.kuberoster.io/changed-by must name you and this change to spec; leave it as it is, or leave it out
    reason: Forbidden
  - expression: oldObject != null || request.kind.kind == 'User' || variables.isRecord || variables.mayBind
    messageExpression: "'creating a ' + request.kind.kind + variables.needed"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: roster
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: roster
  validationActions: [Deny]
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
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
---
# None of these is aggregated into view, edit or admin: bind them on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-viewer
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups, accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
# A member cluster whose MemberCluster was deleted still has a Role, for as long as it may have copies.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
---
# Without "bind" on ClusterRoles as well, the admission policy lets an editor add no access.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-editor
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
---
# Creates bare Users, edits profiles, suspends and deletes. It reads no Secret and mints no token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-help-desk
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [groups, accessrequests, accessdecisions, memberclusters]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [list]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, delete]
---
# For "kubectl get namespaces" and the namespace pickers of k9s and the like. Grant it cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-namespace-viewer
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
---
# For "kubectl roster history". Grant it in roster-system alone: anywhere else it reads other ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-history-reader
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [roster-system]
  verbs: [get]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: roster-controller
  namespace: roster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roster-controller
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups, accessrequests, accessdecisions]
  verbs: [get, list, watch]
- apiGroups: [admin.kuberoster.io]
  resources: [users/status, groups/status]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, clusterroles]
  verbs: [list, watch, bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings, clusterrolebindings]
  verbs: [list, watch, create, update, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [roster]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [users.admin.kuberoster.io]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: roster-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-controller
  namespace: roster-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [roster-controller]
  verbs: [get, update]
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters]
  verbs: [get, list, watch, create, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters/status]
  verbs: [update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, delete]
---
# For requests.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-controller
  namespace: "roster-users"
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests]
  verbs: [patch, delete]
- apiGroups: [admin.kuberoster.io]
  resources: [accessrequests/status]
  verbs: [update]
- apiGroups: [admin.kuberoster.io]
  resources: [accessdecisions]
  verbs: [create, delete]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
# The Roles that let people ask and approve. With "bind" on every role already, "escalate" adds no power.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [create, update, delete, escalate]
# The login service's URL, for the link in a notification.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [roster-login]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-controller
  namespace: roster-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-controller
  namespace: "roster-users"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-controller}
subjects:
- {kind: ServiceAccount, name: roster-controller, namespace: roster-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: roster-login
  namespace: roster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-login
  namespace: "roster-users"
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [users, groups]
  verbs: [get]
# To find the User that declares an identity.
- apiGroups: [admin.kuberoster.io]
  resources: [users]
  verbs: [list, watch]
# To show what a person holds by request. Asking and deciding use the person's own token.
- apiGroups: [admin.kuberoster.io]
  resources: [groups, accessrequests, accessdecisions]
  verbs: [list]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
# Sessions, credentials, declared passwords and the service's own key.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, create, update, delete]
# The service's URL, for "kubectl roster invite". Server-side apply lets a name confine "create".
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [roster-login]
  verbs: [create, patch]
---
# To mint tokens in member clusters. "kubectl roster cluster add" lets it read each one's credential, by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roster-login
  namespace: roster-system
rules:
- apiGroups: [admin.kuberoster.io]
  resources: [memberclusters]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-login
  namespace: "roster-users"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-login}
subjects:
- {kind: ServiceAccount, name: roster-login, namespace: roster-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roster-login
  namespace: roster-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roster-login}
subjects:
- {kind: ServiceAccount, name: roster-login, namespace: roster-system}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {protocol: TCP, port: 8080}
  egress:
  - ports:
    - {protocol: UDP, port: 53}
    - {protocol: TCP, port: 53}
    # OpenShift's DNS pods listen here.
    - {protocol: UDP, port: 5353}
    - {protocol: TCP, port: 5353}
    - {protocol: TCP, port: 443}
    - {protocol: TCP, port: 6443}
    - {protocol: TCP, port: 8443}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: Service
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: roster
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: roster-controller
      enableServiceLinks: false
      # The image names its user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: roster
            app.kubernetes.io/component: controller
      containers:
      - name: controller
        image: "roster:unset"
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
        command: [/roster]
        args:
        - --leader-elect
        - --directory-namespace=roster-users
        - "--cluster-url="
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          timeoutSeconds: 5
