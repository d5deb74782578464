#!/usr/bin/env bash
# Installs what "make generate", "make release" and "make verify" need beyond Go.
#
#   hack/install-tools.sh [GROUP...]    helm, promtool, actionlint, terraform, kcl, scripts, oidc-provider, jq, pdftotext, chromium, buildah; all by default
#   hack/install-tools.sh kubernetes-V  that release's servers, for make test-kubernetes
#   hack/install-tools.sh --dir         prints where they go; programs are in its bin/
#
# Chromium, jq, pdftotext, buildah and Python come from apt, if they are missing. The rest goes into your cache, from conda-forge
# by micromamba, from PyPI, from npm and from Debian.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/roster/tools

have() { command -v "$1" >/dev/null; }

need() {
  have "$1" || { echo "$0: install $1 first: $2" >&2; exit 1; }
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
  python3 -c 'import ensurepip' 2>/dev/null || debian python3 python3-venv
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
}

npm_packages() {
  need npm "it fetches ${*:2}"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$@" >&2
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

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  ${sudo[@]+"${sudo[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get -qq --yes "$@" >&2
}

debian() {
  need apt-get "or put $1 on your PATH yourself"
  apt_get update
  apt_get install --no-install-recommends "$@"
}

# Before Debian 13 it comes only with the server, which an install would start.
unpack_promtool() {
  need apt-get "or put promtool on your PATH yourself"
  download() { apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; }
  mkdir -p "$1/bin"
  (
    cd "$1"
    download || { apt_get update && download; }
    dpkg-deb --fsys-tarfile ./*.deb | tar -xO ./usr/bin/promtool >bin/promtool
    chmod +x bin/promtool
    rm ./*.deb
  )
}

(($#)) || set -- helm promtool actionlint terraform kcl scripts oidc-provider jq pdftotext chromium buildah
for group; do
  case $group in
  --dir) echo "$dir" ;;
  helm)
    # Any Helm will do where there is no micromamba.
    ! have micromamba && have helm && continue
    once helm conda kubernetes-helm=4.2.0
    link helm helm
    ;;
  promtool)
    have promtool && continue
    once promtool unpack_promtool promtool
    link promtool promtool
    ;;
  actionlint)
    once actionlint conda actionlint=1.7.12
    link actionlint actionlint
    ;;
  terraform)
    once terraform terraform_tools opentofu=1.11.5 tflint=0.62.1 terraform-provider-azurerm=4.74.0 terraform-provider-helm=3.1.2
    link terraform tofu tflint
    ;;
  kubernetes-*) once "$group" conda "kubernetes-server=${group#kubernetes-}" ;;
  kcl) once kcl venv kcl-lib==0.13.2 ;;
  scripts) once scripts npm_packages eslint@10.17.0 @eslint/js@10.0.1 typescript@7.1.2 ;;
  pdftotext) have pdftotext || debian poppler-utils ;;
  oidc-provider) once oidc-provider npm_packages oidc-provider@8.8.1 ;;
  jq) have jq && have curl || debian jq curl ;;
  chromium) have chromium || debian chromium ;;
  buildah) have buildah || debian buildah crun ;;
  *)
    echo "$0: unknown group $group" >&2
    exit 2
    ;;
  esac
done
