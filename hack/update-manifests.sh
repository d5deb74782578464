#!/usr/bin/env bash
# Renders artifacts/install and artifacts/deploy from the chart, and fills the chart's crds/.
set -euo pipefail
cd "$(dirname "$0")/.."

chart=artifacts/chart
rendered=$(mktemp -d)
trap 'rm -rf "$rendered"' EXIT

# templates/crds.yaml says why the chart has these copies.
rm -f $chart/crds/*.yaml artifacts/install/admin.kuberoster.io_*.yaml
for crd in "$chart"/files/crds/*.yaml; do
  # Deleting a CRD deletes every account, so Argo CD and Flux must never do it.
  awk '{ print } /^  annotations:$/ {
    print "    argocd.argoproj.io/sync-options: Delete=false\n    kustomize.toolkit.fluxcd.io/prune: disabled"
  }' "$crd" >"artifacts/install/${crd##*/}"
  awk '/^  annotations:$/ {
    print "  labels:\n    app.kubernetes.io/managed-by: Helm\n" $0
    print "    helm.sh/resource-policy: keep"
    print "    meta.helm.sh/release-name: roster\n    meta.helm.sh/release-namespace: roster-system"
    next
  } { print }' "$crd" >"$chart/crds/${crd##*/}"
done

render=(helm template roster "$chart" --kube-version 1.30.0 --set standalone=true --set image=roster:unset)
"${render[@]}" --output-dir "$rendered/deploy" >/dev/null
# The login service is switched on for its RBAC alone.
"${render[@]}" --output-dir "$rendered/install" \
  --set login.enabled=true,login.url=https://unused,login.insecureHTTP=true,clusterURL=https://unused >/dev/null

for file in install/{namespaces,policy,roles,controller-rbac,login-rbac}.yaml deploy/controller.yaml; do
  {
    echo "# Code generated from $chart/templates/${file#*/} by make generate. DO NOT EDIT."
    sed -e 1d -e '/^# Source: /d' -e '/^$/d' "$rendered/${file%/*}/roster/templates/${file#*/}"
  } >"artifacts/$file"
done

# KCL reads no file outside its module, so it gets all of them as one.
{
  echo "# Code generated from artifacts/install and artifacts/deploy by make generate. DO NOT EDIT."
  for dir in artifacts/install artifacts/deploy; do
    sed -n 's/^- \(.*\.yaml\)$/\1/p' $dir/kustomization.yaml | while read -r file; do
      echo ---
      sed 1d "$dir/$file"
    done
  done
} >artifacts/kcl/install/manifests.yaml
