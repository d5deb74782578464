apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- 00-namespaces.yaml
- developers.yaml
- alice.yaml
- contractor.yaml
- deploy-bot.yaml
- prod-admin.yaml
