name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      VERSION: ${{ github.ref_name }}
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        cache: false
    - name: Name the image
      run: echo "IMG=ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION" >>"$GITHUB_ENV"
    # Everything else is built first, so that a failure publishes nothing.
    - name: Build the archives and the chart
      run: make release VERSION="$VERSION" IMG="$IMG" RELEASE_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION"
    - name: Publish the image
      run: |
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        docker buildx create --use
        make docker-buildx VERSION="$VERSION" IMG="$IMG"
    - name: Publish the chart
      run: |
        helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        helm push "dist/$VERSION/roster-${VERSION#v}.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
    - name: Publish the archives
      run: |
        [[ $VERSION == *-* ]] && prerelease=true || prerelease=false
        gh release create "$VERSION" --verify-tag --prerelease="$prerelease" --notes "See CHANGELOG.md." "dist/$VERSION"/*
