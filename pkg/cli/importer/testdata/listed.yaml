apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: jo
  namespace: roster-users
  annotations:
    admin.kuberoster.io/imported-list: staff
    admin.kuberoster.io/imported-groups: data,web
    admin.kuberoster.io/imported-id: "0042"
    admin.kuberoster.io/imported-end: "2031-01-01T23:59:59Z"
spec:
  expiresAt: "2031-01-01T23:59:59Z"
  groups: [{name: web}, {name: oncall}, {name: data}]
