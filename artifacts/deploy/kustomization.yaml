# The image is a placeholder: "make deploy IMG=..." sets it, as does an overlay's "images" entry named roster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../install
- controller.yaml
