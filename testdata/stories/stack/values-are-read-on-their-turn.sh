# A release's values come from what the release before it has made: a file that a postsync hook writes, and a command's output.
# helmfile reads them on that release's turn. So hull deploys neither yesterday's file nor the command's answer from before the run.
settings app
echo 'token: old' >token.yaml
echo 'db: {{ exec "sh" (list "-c" "kubectl get configmap/db -o name || true") | trim | quote }}' >db.yaml.gotmpl
cat >helmfile.yaml <<'Y'
releases:
  - {name: db, chart: ./app, hooks: [{events: [postsync], command: sh, args: [-c, 'echo "token: new" >token.yaml']}]}
  - {name: web, chart: ./app, needs: [db], values: [token.yaml, db.yaml.gotmpl]}
Y
hull stack sync || wrong "the stack is not applied"
is configmap/web .data.values '{"db":"configmap/db","token":"new"}' || wrong "web has $(kubectl get configmap/web -o 'jsonpath={.data.values}')"

# The file does not exist before the hook, and the command fails until db is there.
setup hull stack destroy --yes
rm token.yaml
sed -i 's/ || true//' db.yaml.gotmpl
hull stack sync || wrong "the values were needed before their turn"
is configmap/web .data.values '{"db":"configmap/db","token":"new"}' || wrong "web has $(kubectl get configmap/web -o 'jsonpath={.data.values}')"
