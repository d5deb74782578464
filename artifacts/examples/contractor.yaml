# The account ends by itself.
apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: carlos
  namespace: roster-users
spec:
  nickname: Carlos Ruiz
  email: carlos@example.org
  expiresAt: "2035-01-01T00:00:00Z"
  grants:
  - name: audit
    clusterRole: view
    namespaces: [dev, prod]
    reason: yearly review
