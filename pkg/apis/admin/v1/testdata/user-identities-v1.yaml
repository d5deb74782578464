apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: lena, namespace: roster-users}
spec:
  identities:
  - {name: work, provider: google, email: lena@example.com}
  - {name: code, provider: github, subject: "583231"}
  - {name: deploy, provider: actions, claims: {repository_id: "74", ref: refs/heads/main}}
