# Roster keeps a fresh kubeconfig in the Secret deploy-bot-kubeconfig, under the key "config".
apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: deploy-bot
  namespace: roster-users
spec:
  grants:
  - name: deploy
    clusterRole: edit
    namespaces: [prod]
  kubeconfigSecret:
    name: deploy-bot-kubeconfig
