apiVersion: v1
kind: Secret
metadata:
  name: roster-login-key
  namespace: roster-users
  annotations:
    admin.kuberoster.io/storage-checked-at: "2030-01-01T09:00:00.5Z"
  labels:
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
type: admin.kuberoster.io/login-key
data:
  key: RVhBTVBMRSBFWEFNUExFIEVYQU1QTEUgRVhBTVBMRSA=
