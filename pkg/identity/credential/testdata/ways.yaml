# A User with a passkey, a link to GitHub, and a tie for alice@example.com at the provider "google".
apiVersion: v1
kind: Secret
metadata:
  name: roster-credential-0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  namespace: roster-users
  annotations:
    admin.kuberoster.io/owner: roster-users/alice/0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d
  labels:
    admin.kuberoster.io/kind: credential
    admin.kuberoster.io/sign-in-b5f955c5dbbbe248d02d890fbf57bff3: ""
    admin.kuberoster.io/sign-in-a4bfab27034d92ab4ce85d3d9d6ea6ea: ""
    app.kubernetes.io/managed-by: roster
    velero.io/exclude-from-backup: "true"
  ownerReferences:
  - {apiVersion: admin.kuberoster.io/v1, kind: User, name: alice, uid: 0b5d7c1e-3f42-4a86-9c0d-6e1f2a3b4c5d, controller: true}
type: admin.kuberoster.io/credential
data:
  lastChallengeAt: MjAzMC0wMS0wMlQxMDowMDowMC4wMDAwMDAwMDVa
  passkey.fc949a4dac6b077d1c847c8706688fbb: eyJhZGRlZEF0IjoiMjAzMC0wMS0wMVQwOTowMDowMFoiLCJiYWNrdXBFbGlnaWJsZSI6dHJ1ZSwiaWQiOiJhV1E9IiwibGFzdFVzZWRBdCI6IjIwMzAtMDEtMDJUMTA6MDA6MDBaIiwibmFtZSI6IkxhcHRvcCIsInB1YmxpY0tleSI6ImEyVjUiLCJzaWduQ291bnQiOjcsInVzZXJIYW5kbGUiOiJhR0Z1Wkd4bCJ9
  link.github: eyJpc3N1ZXIiOiJodHRwczovL2dpdGh1Yi5jb20iLCJuYW1lIjoib2N0b2NhdCIsInN1YmplY3QiOiI1ODMyMzEifQ==
  tie.c05b8d98487fc0e5532c31721af1a601: eyJpc3N1ZXIiOiJodHRwczovL2FjY291bnRzLmdvb2dsZS5jb20iLCJuYW1lIjoiYWxpY2VAZXhhbXBsZS5jb20iLCJzdWJqZWN0IjoiMTAwMSJ9
  totpSeed: bm9uZQ==
