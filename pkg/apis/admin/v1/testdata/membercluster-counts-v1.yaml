apiVersion: admin.kuberoster.io/v1
kind: MemberCluster
metadata: {name: staging, namespace: roster-system}
spec: {server: "https://staging.example.com:6443"}
status:
  users: 2
  groups: 1
  seen: {users: "812", groups: "640", decisions: "790", userCount: 40, groupCount: 6}
