# Members can edit dev and every preview namespace, also those made later.
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata:
  name: developers
  namespace: roster-users
spec:
  grants:
  - name: dev
    clusterRole: edit
    namespaces: [dev, "preview-*"]
