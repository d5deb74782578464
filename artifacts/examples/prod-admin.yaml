# Developers may ask for up to four hours in prod, and Bob, as a member of sre, approves.
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata:
  name: prod-admin
  namespace: roster-users
spec:
  grants:
  - name: fix
    clusterRole: admin
    namespaces: [prod]
  requests:
    from: [developers]
    approvers: [sre]
    maxDurationSeconds: 14400
---
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata:
  name: sre
  namespace: roster-users
---
apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: bob
  namespace: roster-users
spec:
  groups:
  - name: sre
