apiVersion: v1
kind: List
items:
- apiVersion: klum.cattle.io/v1alpha1
  kind: User
  metadata: {name: kira, uid: 6f1c, resourceVersion: "7"}
  spec:
    contextNamespace: books
    roles:
    - {namespace: books, clusterRole: edit}
    - {namespace: music, role: keys}
    - {namespace: "*", clusterRole: admin}
    - {clusterRole: cluster-admin}
  status:
    conditions: [{type: Ready, status: "True"}]
- apiVersion: klum.cattle.io/v1alpha1
  kind: User
  metadata: {name: kurt}
  spec: {ClusterRoles: [cluster-admin]}
- apiVersion: klum.cattle.io/v1alpha1
  kind: User
  metadata: {name: kyle}
  spec: {enabled: false, clusterRoles: [view]}
- apiVersion: klum.cattle.io/v1alpha1
  kind: Kubeconfig
  metadata: {name: kira}
  spec:
    users: [{name: kira, user: {token: hunter2}}]
