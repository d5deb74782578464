apiVersion: admin.kuberoster.io/v1
kind: MemberCluster
metadata: {name: prod, namespace: roster-system}
spec: {server: "https://prod.example.com:6443", certificateAuthorityData: UEVN, tlsServerName: kubernetes, leaving: true}
status:
  users: 2
  groups: 1
  seen: {users: "812", groups: "640", decisions: "790", deleted: [6c0e4a52-8d1b-4f0c-a3a7-52f1d9b0c402]}
  pending: [User/lena]
  behindSince: "2030-01-01T00:00:00Z"
  credentialExpiresAt: "2030-01-20T00:00:00Z"
  problems: ["User/omar: the member has its own of that name"]
