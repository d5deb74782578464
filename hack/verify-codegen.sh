#!/usr/bin/env bash
# Fails if "make generate" would change anything. It works on a scratch copy.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R Makefile go.mod go.sum ./*.go pkg hack artifacts "$scratch"
make --no-print-directory -C "$scratch" generate BIN="$PWD/bin"

if ! { diff -ru pkg "$scratch/pkg" && diff -ru artifacts "$scratch/artifacts"; }; then
  echo "Generated files are out of date: run make generate." >&2
  exit 1
fi
