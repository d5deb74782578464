apiVersion: admin.kuberoster.io/v1
kind: User
metadata:
  name: lena
  namespace: roster-users
  uid: 6c0e4a52-8d1b-4f0c-a3a7-52f1d9b0c402
  generation: 2
  annotations:
    admin.kuberoster.io/changed-by: 2/6c0e4a52-8d1b-4f0c-a3a7-52f1d9b0c402/oidc:omar
spec: {nickname: Lena}
status:
  signIn:
    password: true
    code: true
    passkeys: 2
    providers: [github]
    inviteExpiresAt: "2030-01-04T09:00:00Z"
    lastSignInAt: "2030-01-01T09:00:00Z"
    longLived:
    - {kind: bot}
    - {kind: kubeconfig, expiresAt: "2030-02-01T09:00:00Z"}
    unseenUntil: "2029-12-01T09:00:00Z"
