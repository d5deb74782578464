#!/usr/bin/env bash
# Formats, validates, lints and mock-tests the Terraform, in a scratch copy. It configures no provider.
# TF=terraform uses Terraform in place of OpenTofu.
set -euo pipefail
cd "$(dirname "$0")/.."

tf=${TF:-tofu}
mirror=$(hack/install-tools.sh --dir)/terraform/mirror
export TF_CLI_CONFIG_FILE=/dev/null CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1 TFLINT_DISABLE_VERSION_CHECK=1

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R artifacts/terraform artifacts/chart "$scratch"
cd "$scratch/terraform"

"$tf" fmt -check -diff -recursive
for dir in modules/* examples/*; do
  echo "$dir"
  "$tf" -chdir="$dir" init -backend=false -input=false -plugin-dir="$mirror" >/dev/null
  "$tf" -chdir="$dir" validate -no-color
  tflint --chdir="$dir"
done
"$tf" -chdir=modules/aks test -no-color
