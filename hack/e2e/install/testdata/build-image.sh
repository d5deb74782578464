#!/usr/bin/env bash
# Usage: build-image.sh IMAGE DIR
# Runs "make docker-build" with buildah and no registry, and leaves the image's files in DIR/root and its
# configuration in DIR/image.json. The golang image's stand-in has a shell and CA roots, and mounts this machine's Go.
set -euo pipefail
image=$1 dir=$2
export TMPDIR=$dir
buildah=(buildah --root "$dir/storage" --runroot "$dir/run" --storage-driver vfs)

mkdir -p "$dir/builder/tmp"
# shellcheck disable=SC2046 # One word for each library.
cp --parents -L /etc/ssl/certs/ca-certificates.crt /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') "$dir/builder"
goroot=$(go env GOROOT) modules=$(go env GOMODCACHE)
builder=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$builder" "$dir/builder" /
# The modules keep their path, which is part of the build cache's keys.
"${buildah[@]}" config --env "PATH=$goroot/bin:/bin" --env "GOMODCACHE=$modules" --env GOCACHE=/cache \
  --env GOPROXY=off --env GOTOOLCHAIN=local "$builder"
"${buildah[@]}" commit --quiet --rm "$builder" localhost/builder

golang=$(grep -o 'golang:[^ ]*' Dockerfile)
make docker-build IMG="$image" VERSION=v1.2.3 CONTAINER_TOOL="${buildah[*]}" BUILD_FLAGS="--pull=never --isolation chroot \
  --build-context $golang=container-image://localhost/builder --output type=local,dest=$dir/root \
  -v $goroot:$goroot:ro -v $modules:$modules:ro -v $(go env GOCACHE):/cache"
"${buildah[@]}" inspect --type image "$image" >"$dir/image.json"
"${buildah[@]}" rmi --all
