apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespaces.yaml
- policy.yaml
- admin.kuberoster.io_accessdecisions.yaml
- admin.kuberoster.io_accessrequests.yaml
- admin.kuberoster.io_groups.yaml
- admin.kuberoster.io_memberclusters.yaml
- admin.kuberoster.io_users.yaml
- roles.yaml
- controller-rbac.yaml
- login-rbac.yaml
