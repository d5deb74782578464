apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: alice, namespace: roster-users}
spec:
  nickname: 爱丽丝
  email: alice@example.com
  tel: "+86 138 0000 0000"
  password:
    secretKeyRef: {name: alice-password, key: password}
  isAdmin: true
  isActive: false
  expiresAt: "2030-01-01T00:00:00Z"
  groups:
  - {name: on-call, expiresAt: "2029-06-08T09:00:00Z"}
  grants:
  - {name: dev, clusterRole: edit, namespaces: [dev, "preview-*"]}
  - {name: look, clusterRole: view, clusterWide: true}
  - name: hotfix
    role: deployer
    namespaceSelector:
      matchLabels: {team: web}
      matchExpressions:
      - {key: tier, operator: NotIn, values: [top]}
    expiresAt: "2029-06-01T12:00:00Z"
    reason: INC-204
  kubeconfigSecret: {name: alice-kubeconfig, expirationSeconds: 86400}
status:
  observedGeneration: 3
  serviceAccount: alice
  conditions:
  - {type: Ready, status: "False", reason: Inactive, message: "", observedGeneration: 3, lastTransitionTime: "2029-01-01T00:00:00Z"}
