{{/* The part of the admission policy that judges AccessRequests and AccessDecisions, here called records. */}}
{{- define "roster.requestVariables" -}}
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
{{- end }}

{{- define "roster.requestValidations" -}}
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
{{- end }}
