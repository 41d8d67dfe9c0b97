# What the stories of handover/ share. Each has the charts ./old and ./new.
settings old; settings new
service() { printf 'apiVersion: v1\nkind: Service\nmetadata: {name: "%s", namespace: "%s"}\nspec: {ports: [{port: 80}]}\n' "$1" "$NS"; }
# secret NAME EXPRESSION
secret() { printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: "%s"}\nstringData: {password: {{ %s | quote }} }\n' "$1" "$2"; }
pvc() { printf 'apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: "%s"}\nspec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}\n' "$1" "${2:-ReadWriteOnce}"; }
# failing CHART gives it a hook that fails once its objects are written.
failing() { job check 'helm.sh/hook: "post-install,post-upgrade"' 'backoffLimit: 0' broken >"$1/templates/check.yaml"; }
# releases ENTRY... writes the helmfile. An entry is a name, which is also the chart's, and then any other fields.
releases() { echo releases:; for entry; do echo "- {chart: ./${entry%%,*}, name: $entry}"; done; } >helmfile.yaml

field() { kubectl get "$1" -o "jsonpath={$2}"; }
declare -A UIDS
remember() { for o; do UIDS[$o]=$(field "$o" .metadata.uid); setup test -n "${UIDS[$o]}"; done; }
# owns RELEASE OBJECT [hull's flags]: the object is the remembered one, and both its marks and the record say whose it is.
owns() {
  is "$2" .metadata.uid "${UIDS[$2]}" || wrong "$2 was deleted"
  is "$2" '.metadata.annotations.hull\.dev/release-name' "$1" || wrong "$2 is not marked as $1's"
  on_record "$@" || wrong "the record of $1 lacks $2"
}
on_record() { hull get manifest "$1" "${@:3}" | grep -Eq "name: \"?${2#*/}\"?\$"; }
installed() { hull list -o json | jq -e --arg name "$1" 'any(.[]; .name == $name)' >/dev/null; }
settled() {
  hull stack plan --detailed-exitcode "$@" || wrong "the move has not settled"
  hull drift --all --detailed-exitcode || wrong "a release has drifted"
}
