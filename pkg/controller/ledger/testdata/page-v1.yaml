apiVersion: v1
kind: ConfigMap
metadata:
  name: roster-ledger-0
  namespace: roster-system
  labels:
    admin.kuberoster.io/kind: ledger
data:
  serviceAccounts: |
    roster-users/alice 6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e
    shop/deploy-bot unknown
