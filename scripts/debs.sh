#!/usr/bin/env bash
# Unpacks packages from the machine's apt sources into a folder, with all that they depend on.
# It installs nothing, runs none of their scripts, and needs no root.
#
#   debs.sh FOLDER PACKAGE...    ARCH names another architecture than the machine's, such as arm64
set -euo pipefail

if ! command -v apt-get >/dev/null; then
	echo "debs.sh: ${*:2} come through apt, which this machine lacks; use one with Debian" >&2
	exit 1
fi
root=$1
shift
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/archives/partial" "$root/var/lib/dpkg/status.d"

# With lists of its own and an empty status, apt takes nothing as installed, and leaves the machine's state alone.
arch=${ARCH:-$(dpkg --print-architecture)}
touch "$state/status"
cat >"$state/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
#clear Acquire::IndexTargets::deb::DEP-11;
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
APT::Architecture "$arch";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Debug::NoLocking "true";
END
apt-get -qq -c "$state/apt.conf" update
apt-get -qq -c "$state/apt.conf" install --download-only --no-install-recommends "$@"

for deb in "$state"/archives/*.deb; do
	dpkg-deb --extract "$deb" "$root"
	# Scanners for vulnerabilities read the packages of an image from this folder.
	dpkg-deb --field "$deb" >"$root/var/lib/dpkg/status.d/$(dpkg-deb --field "$deb" Package)"
done
