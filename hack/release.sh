#!/usr/bin/env bash
# Usage: hack/release.sh VERSION IMAGE DIST OS/ARCH...
# Writes a release into DIST/VERSION. It publishes nothing. RELEASE_URL is where its files will be served,
# for the krew manifest; RELEASE_FLAGS replaces the flags of "go build".
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1 image=$2 out=$3/$1
shift 3
if ! [[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "\"$version\" is no version for Helm or krew: tag the commit, or give one such as VERSION=v0.1.0" >&2
  exit 1
fi
url=${RELEASE_URL:-file://$out}
flags=${RELEASE_FLAGS--trimpath}

# Everything is staged, so that a failure leaves no half of a release.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/stage
mkdir "$stage"

sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

# archive NAME PACKAGE... builds for $os and $arch, and sets $file.
archive() {
  local dir=$work/$1_${os}_$arch
  file=$1_${version}_${os}_$arch.tar.gz
  # shellcheck disable=SC2086 # The flags are words.
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build $flags -o "$dir/" \
    -ldflags "-s -w -X github.com/kuberoster/roster/pkg/version.Version=$version" "${@:2}"
  cp LICENSE "$dir"
  (cd "$dir" && tar --owner=0 --group=0 --numeric-owner -czf "$stage/$file" -- *)
}

cat >"$stage/roster.yaml" <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: roster
spec:
  version: $version
  shortDescription: Give people and bots revocable cluster access
  description: |
    Creates, reviews and revokes the accounts, grants and sessions of a cluster
    that runs Roster, and signs people in to it.
  platforms:
END

for platform; do
  os=${platform%/*} arch=${platform#*/} suffix=
  echo "Building $platform"
  [[ $os != linux ]] || archive roster . ./pkg/cmd/roster-login
  [[ $os != windows ]] || suffix=.exe
  archive kubectl-roster ./pkg/cmd/kubectl-roster
  sum=$(sha256 "$stage/$file")
  cat >>"$stage/roster.yaml" <<END
  - selector:
      matchLabels: {os: $os, arch: $arch}
    uri: ${url%/}/$file
    sha256: "${sum%% *}"
    bin: kubectl-roster$suffix
END
done

cp -R artifacts/chart "$work/chart"
sed "s|^image: \"\"|image: \"$image\"|" artifacts/chart/values.yaml >"$work/chart/values.yaml"
helm package "$work/chart" --version "${version#v}" --app-version "$version" --destination "$stage" >/dev/null
helm template roster "$stage/roster-${version#v}.tgz" --kube-version 1.30.0 --set standalone=true >"$stage/install.yaml"

(cd "$stage" && sha256 -- * >"$work/checksums.txt")
mv "$work/checksums.txt" "$stage"
rm -rf "$out"
mkdir -p "${out%/*}"
mv "$stage" "$out"
echo "Wrote $out:"
ls "$out"
