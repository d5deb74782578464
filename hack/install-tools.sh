#!/usr/bin/env bash
# Installs what "make generate", "make release" and "make verify" need beyond Go.
#
#   hack/install-tools.sh [GROUP...]    helm, prometheus, terraform, kcl, chromium, buildah; all by default
#   hack/install-tools.sh --dir         prints where they go; programs are in its bin/
#
# Chromium and buildah come from apt, if they are missing. The rest goes into your cache, from conda-forge
# by micromamba and from PyPI.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/roster/tools

need() {
  command -v "$1" >/dev/null || { echo "$0: install $1 first: $2" >&2; exit 1; }
}

# once GROUP INSTALLER PACKAGE... runs the installer unless these very packages are in place.
once() {
  local prefix=$dir/$1 installer=$2
  shift 2
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return
  echo "Installing $* into $prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$dir/bin"
  "$installer" "$prefix" "$@"
  echo "$*" >"$prefix/.installed"
}

conda() {
  need micromamba "it fetches ${*:2} from conda-forge"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

venv() {
  need python3 "it runs ${*:2}"
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
}

link() {
  for program in "${@:2}"; do
    [[ -e $dir/bin/$program ]] || ln -sf "../$1/bin/$program" "$dir/bin/"
  done
}

# The providers are packaged as a mirror for Terraform's registry. OpenTofu looks under its own name.
terraform_tools() {
  conda "$@"
  local providers registry
  providers=$(find "$1" -type d -path '*/registry.terraform.io/hashicorp' -print -quit)
  for registry in registry.terraform.io registry.opentofu.org; do
    mkdir -p "$1/mirror/$registry"
    cp -Rs "$providers" "$1/mirror/$registry/"
  done
}

debian() {
  command -v "$1" >/dev/null && return
  need apt-get "or install $1 yourself"
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2
}

(($#)) || set -- helm prometheus terraform kcl chromium buildah
for group; do
  case $group in
  --dir) echo "$dir" ;;
  helm)
    once helm conda kubernetes-helm=4.2.0
    link helm helm
    ;;
  prometheus)
    once prometheus conda prometheus=2.34.0
    link prometheus promtool
    ;;
  terraform)
    once terraform terraform_tools opentofu=1.11.5 tflint=0.62.1 terraform-provider-azurerm=4.74.0 terraform-provider-helm=3.1.2
    link terraform tofu tflint
    ;;
  kcl) once kcl venv kcl-lib==0.13.2 ;;
  chromium) debian chromium ;;
  buildah) debian buildah crun ;;
  *)
    echo "$0: unknown group $group" >&2
    exit 2
    ;;
  esac
done
