apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: jo
  namespace: roster-users
  annotations:
    admin.kuberoster.io/imported-address: jo@corp.example.com
    admin.kuberoster.io/imported-from: klum/jo
    admin.kuberoster.io/imported-with-invite: "true"
spec:
  email: joanna@example.com
  grants:
  - {name: "klum:edit", clusterRole: edit, namespaces: [books]}
