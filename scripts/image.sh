#!/usr/bin/env bash
# Builds hull's container image into bin/hull-image.tar. It needs apt, but no container engine, no base image and no root.
#
#   ARCH=arm64                       builds for another architecture than the machine's
#   PACKAGES=FOLDER                  adds that folder as /var/lib/hull/packages
#   PUSH=registry.example/hull:1     also pushes the image
set -euo pipefail
umask 022
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
system=$staging/system program=$staging/hull

mkdir -p "$program/var/lib/hull/packages"
if [[ ${PACKAGES:-} ]]; then
	cp -R -- "$PACKAGES/." "$program/var/lib/hull/packages"
	chmod -R u+w,go=rX "$program" # Root owns the files, and another user reads them.
fi
cd "$(dirname "$0")/.."
export ARCH=${ARCH:-$(go env GOHOSTARCH)}

# Remote sources need git and the public CAs. git's own scripts need a shell and its tools.
scripts/debs.sh "$system" base-files ca-certificates git dash coreutils grep sed
rm -rf "$system"/usr/share/{man,info,locale}
# No package's scripts were run, so do the little of their work that matters.
cat "$system"/usr/share/ca-certificates/mozilla/*.crt >"$system/etc/ssl/certs/ca-certificates.crt"
printf '%s\n' root:x:0:0::/root:/bin/sh hull:x:65532:65532::/tmp:/bin/sh >"$system/etc/passwd"
printf '%s\n' root:x:0: hull:x:65532: >"$system/etc/group"
chmod 1777 "$system/tmp"

# hull version shows the commit, if git can tell it.
stamp=false
if git rev-parse HEAD &>/dev/null; then stamp=auto; fi
CGO_ENABLED=0 GOOS=linux GOARCH=$ARCH go build -buildvcs=$stamp -trimpath -ldflags=-s -o "$program/hull" ./cmd/hull

mkdir -p bin
go run ./tools/image -arch "$ARCH" -o bin/hull-image.tar -push "${PUSH:-}" "$system" "$program"
