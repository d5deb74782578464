apiVersion: v1
kind: Secret
metadata:
  name: roster-member-prod
  namespace: roster-system
  labels: {admin.kuberoster.io/kind: member}
data:
  server: aHR0cHM6Ly9wcm9kLmV4YW1wbGU=
  hub: aHVi
  directory: cm9zdGVyLXVzZXJz
  account: cm9zdGVyLWh1Yi1hYmM=
  token: YS5iLmM=
  issuedAt: MjAzMC0wMS0wMVQwMDowMDowMFo=
  expiresAt: MjAzMC0wMS0wMlQwMDowMDowMFo=
  emptied: ZmFsc2U=
  tlsServerName: a3ViZXJuZXRlcw==
  ca.crt: UEVN
