#!/usr/bin/env bash
# Lints and type-checks every script under pkg/. The scripts of one folder are checked as one page.
set -euo pipefail
cd "$(dirname "$0")/.."

export NODE_PATH
NODE_PATH=$(hack/install-tools.sh --dir)/scripts/node_modules

"$NODE_PATH/.bin/eslint" --config hack/eslint.config.cjs --max-warnings 0 'pkg/**/*.js' 'hack/**/*.cjs'
find pkg -name '*.js' -exec dirname {} \; | sort -u | while read -r folder; do
  "$NODE_PATH/.bin/tsc" --noEmit --allowJs --checkJs --strict --target es2023 --lib es2023,dom,dom.iterable "$folder"/*.js
done
