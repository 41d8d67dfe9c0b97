#!/usr/bin/env bash
# Builds an archive of hull and datadiff for each platform into dist/, with their checksums.
#
#   dist.sh [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
rm -rf dist
mkdir dist
go run ./tools/docgen dist "$staging/common"
cp LICENSE README.md "$staging/common"

for platform; do
	name=hull-$version-${platform/\//-}
	echo "Building dist/$name.tar.gz"
	cp -R "$staging/common" "$staging/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -buildvcs=auto -trimpath -ldflags=-s -o "$staging/$name/" ./cmd/...
	tar -czf "dist/$name.tar.gz" -C "$staging" "$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum ./*.tar.gz; else shasum -a 256 ./*.tar.gz; fi >SHA256SUMS
