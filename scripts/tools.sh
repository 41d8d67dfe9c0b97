#!/usr/bin/env bash
# Installs programs, most from conda-forge, into the user's cache, and prints their bin folder.
#
#   tools.sh [kube [VERSION]]  etcd, the control plane, kubectl and Helm 4
#                              (VERSION defaults to $HULL_KUBE_VERSION, then 1.34.3)
#   tools.sh pods              what runs real pods: containerd, runc, the CNI plugins, nft and busybox, through apt
#   tools.sh helm3             Helm 3
#   tools.sh stories           what the stories in testdata/ run: Python, OpenSSL, jq, helmfile, kustomize, sops, age and cosign
#   tools.sh argocd            Argo CD, and the Redis that it needs
#   tools.sh lint              golangci-lint
#   tools.sh registry          the CNCF distribution registry: docker-registry on PATH, or else built by Go
#   tools.sh vals              vals, built by Go, which takes several minutes
set -euo pipefail

micromamba_release=2.9.0-0
cache=${XDG_CACHE_HOME:-$HOME/.cache}/hull
from=conda

case ${1:-kube} in
kube)
	version=${2:-${HULL_KUBE_VERSION:-1.34.3}}
	if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
		echo "tools.sh: the Kubernetes version must look like 1.34.3, not '$version'" >&2
		exit 2
	fi
	name=tools-$version
	# kubectl stays, since the tests use flags and YAML that an older one refuses.
	packages=("kubernetes-server=$version" kubernetes-client=1.34.3 etcd kubernetes-helm=4.2.0)
	;;
pods) name=pods from=apt packages=(containerd runc containernetworking-plugins nftables busybox-static) ;;
helm3) name=helm-3.19.0 packages=(kubernetes-helm=3.19.0) ;;
stories) name=stories packages=(python pyyaml openssl jq helmfile=1.5.2 kustomize=5.8.1 go-sops age cosign) ;;
argocd) name=argocd packages=(argocd-cli=3.4.3 redis-server) ;;
lint) name=lint packages=(golangci-lint=2.12.2) ;;
registry)
	if found=$(command -v docker-registry); then
		bin=$cache/registry-system/bin
		mkdir -p "$bin"
		[[ $bin/registry -ef $found ]] || ln -sf "$found" "$bin/registry"
	else
		version=v3.1.3
		bin=$cache/registry-$version/bin
		[[ -x $bin/registry ]] || GOBIN=$bin go install "github.com/distribution/distribution/v3/cmd/registry@$version" >&2
	fi
	echo "$bin"
	exit
	;;
vals)
	version=v0.46.1
	bin=$cache/vals-$version/bin
	[[ -x $bin/vals ]] || GOBIN=$bin go install "github.com/helmfile/vals/cmd/vals@$version" >&2
	echo "$bin"
	exit
	;;
*)
	echo "usage: tools.sh [kube [VERSION] | pods | helm3 | stories | argocd | lint | registry | vals]" >&2
	exit 2
	;;
esac
prefix=$cache/$name

installed() {
	if [[ $from == apt ]]; then
		[[ -d $prefix/bin ]]
		return
	fi
	local package
	for package in "${packages[@]}"; do
		compgen -G "$prefix/conda-meta/${package/=/-}-*.json" >/dev/null || return
	done
}

fetch_micromamba() {
	local platform
	case $(uname -sm) in
	"Linux x86_64") platform=linux-64 ;;
	"Linux aarch64") platform=linux-aarch64 ;;
	"Darwin x86_64") platform=osx-64 ;;
	"Darwin arm64") platform=osx-arm64 ;;
	*)
		echo "tools.sh: micromamba has no release for $(uname -sm)" >&2
		exit 1
		;;
	esac
	curl -fsSL -o "$staging/micromamba" \
		"https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-$platform"
	chmod +x "$staging/micromamba"
	mv "$staging/micromamba" "$1"
}

install_from_conda() {
	local micromamba
	micromamba=$(command -v micromamba) || micromamba=$cache/micromamba-$micromamba_release
	[[ -x $micromamba ]] || fetch_micromamba "$micromamba"
	# Not --quiet, which hides the reason for a failure too.
	if ! "$micromamba" create --yes --prefix "$staging/env" --override-channels --channel conda-forge \
		"${packages[@]}" >"$staging/log" 2>&1; then
		cat "$staging/log"
		exit 1
	fi
}

# The folder is mounted elsewhere, so its links are relative. An unprivileged user must be able to read it.
install_from_apt() {
	umask 022
	ARCH='' "$(dirname "$0")/debs.sh" "$staging/env" "${packages[@]}"
	cd "$staging/env"
	mkdir -p bin
	ln -sfr usr/bin/* usr/sbin/* bin/
	# nft alone needs libraries that the machine may lack.
	rm bin/nft
	cat >bin/nft <<-'END'
		#!/bin/sh
		root=${0%/*}/..
		LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu exec "$root/usr/sbin/nft" "$@"
	END
	chmod +x bin/nft
}

# The prefix is a link that is made last, so nobody ever sees half an installation.
install() {
	echo "Installing ${packages[*]} into $prefix"
	staging=$(mktemp -d "$cache/.$name.XXXXXX")
	trap 'rm -rf "$staging"' EXIT
	"install_from_$from"
	if ! installed; then
		trap - EXIT
		rm -rf "$prefix"
		ln -sfn "${staging##*/}/env" "$prefix"
	fi
}

if ! installed; then
	mkdir -p "$cache"
	# The lock only saves work: without flock, as on macOS, each run downloads for itself.
	exec 9>"$cache/.lock"
	if command -v flock >/dev/null; then flock 9; fi
	installed || install >&2
fi
echo "$prefix/bin"
