#!/usr/bin/env bash
# Regenerates deepcopy, the clientset, listers, informers and the CRDs from pkg/apis.
set -euo pipefail
cd "$(dirname "$0")/.."

module=github.com/kuberoster/roster
api=$module/pkg/apis/admin/v1
out=$module/pkg/generated
crds=artifacts/chart/files/crds
tools=${TOOLS_DIR:-$PWD/bin/tools}
header=(--go-header-file hack/boilerplate.go.txt)

mkdir -p "$tools" "$crds"
go build -C hack/tools -o "$tools/" tool

rm -rf pkg/generated
"$tools/deepcopy-gen" "${header[@]}" --output-file zz_generated.deepcopy.go "$api"
"$tools/client-gen" "${header[@]}" --clientset-name versioned --input-base "$module/pkg/apis" --input admin/v1 \
  --output-dir pkg/generated/clientset --output-pkg "$out/clientset"
"$tools/lister-gen" "${header[@]}" --output-dir pkg/generated/listers --output-pkg "$out/listers" "$api"
"$tools/informer-gen" "${header[@]}" --output-dir pkg/generated/informers --output-pkg "$out/informers" \
  --versioned-clientset-package "$out/clientset/versioned" --listers-package "$out/listers" "$api"
"$tools/controller-gen" crd paths=./pkg/apis/... output:crd:dir="$crds"

# The schema must admit nothing that the Go types cannot decode, and no marker reaches into
# metav1.Condition, so these two guards are added here to every field of their kind:
# - "format: date-time" admits text that metav1.Time cannot decode, and year 1, which it reads as unset.
# - Kubernetes 1.30 takes 700.00000001 for an integer, unless a CEL rule has to read it.
export TIMESTAMP='^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$'
for crd in "$crds"/*.yaml; do
  awk '
    { print; indent = $0; sub(/[^ ].*/, "", indent) }
    /^ *format: date-time$/ { print indent "maxLength: 35\n" indent "pattern: " ENVIRON["TIMESTAMP"] }
    /^ *format: int(32|64)$/ {
      print indent "x-kubernetes-validations:\n" indent "- message: must be a whole number\n" indent "  rule: self >= 0"
    }' "$crd" >"$crd.new"
  mv "$crd.new" "$crd"
done
