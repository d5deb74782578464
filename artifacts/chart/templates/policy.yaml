# An allowlist: a change to any field of spec needs "bind" on ClusterRoles unless it is listed here as
# harmless, so a field added later is guarded by default.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: roster
  {{- include "roster.keep" . }}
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
    expression: "'{{ .Values.directory }}'"
  # No rule uses this. They read it too, to know what patterns pass over.
  - name: protectedNamespaces
    expression: {{ toJson .Values.protectedNamespaces | squote }}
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
  {{- include "roster.requestVariables" . | nindent 2 }}
  # An import's record, after and before. It decides whose row is whose, and what a sync takes away.
  - name: imported
    expression: >-
      [object, oldObject].map(o, ['id', 'list', 'groups', 'address'].map(k, 'admin.kuberoster.io/imported-' + k).map(k,
        has(o.metadata.annotations) && k in o.metadata.annotations ? string(o.metadata.annotations[k]) : ''))
  validations:
  {{- include "roster.requestValidations" . | nindent 2 }}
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
  {{- include "roster.keep" . }}
spec:
  policyName: roster
  validationActions: [Deny]
