apiVersion: rbacmanager.reactiveops.io/v1beta1
kind: RBACDefinition
metadata: {name: store}
rbacBindings:
- name: Clerks
  subjects:
  - {kind: User, name: cal@example.com}
  - {kind: Group, name: "system:authenticated"}
  roleBindings:
  - {clusterRole: edit, role: keys, namespace: books, namespaceSelector: {}}
  - clusterRole: view
    namespace: films
    namespaceSelector: {matchLabels: {floor: ground}}
- name: robots
  subjects:
  - {kind: ServiceAccount, name: ci, namespace: books, imagePullSecrets: [registry]}
  - {kind: Group, name: "oidc:robots"}
  roleBindings:
  - clusterRole: view
    namespaceSelector:
      matchExpressions: [{key: floor, operator: NotIn, values: [ground]}]
- name: auditors
  subjects:
  - {kind: ServiceAccount, name: ci, namespace: music}
  roleBindings:
  - clusterRole: view
    namespaceSelector: {matchLabels: {}}
