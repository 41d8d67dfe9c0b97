# Sourced by the scripts that change a cluster. It refuses one that is not on
# loopback, and moves to a temporary directory with a copy of two examples.
: "${KUBECONFIG:?must name a throwaway cluster, such as that of make sandbox}"
if [[ $(kubectl config view --minify -o 'jsonpath={..server}') != https://127.0.0.1:* ]]; then
	echo "${0##*/}: this changes the cluster, so it runs only on one at 127.0.0.1; make sandbox starts one" >&2
	exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")"/../examples/{web,admin} "$work"
cd "$work"
