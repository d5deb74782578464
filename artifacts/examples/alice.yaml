apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: alice
  namespace: roster-users
spec:
  nickname: Alice Liddell
  email: alice@example.com
  groups:
  - name: developers
