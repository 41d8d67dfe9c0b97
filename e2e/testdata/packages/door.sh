# door.sh DIR VERSION [KEY] writes a chart of one Service, which is named as its folder and reads the Service's type from KEY.
key=${3:-type}
mkdir -p "$1/templates"
printf 'apiVersion: v2\nname: %s\nversion: %s\n' "${1##*/}" "$2" >"$1/Chart.yaml"
echo "$key: NodePort" >"$1/values.yaml"
cat >"$1/templates/door.yaml" <<Y
apiVersion: v1
kind: Service
metadata: {name: "{{ .Release.Name }}"}
spec: {type: {{ .Values.$key }}, ports: [{port: 80}]}
Y
