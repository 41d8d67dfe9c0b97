# A kustomization gets a prefix, a secret tag, a name by set, and a value that is meant for the charts.
# The record keeps what counts, so hull drift renders the same objects, and no report shows the tag.
mkdir app; workload Deployment web web:1 >app/web.yaml
echo 'resources: [web.yaml]' >app/kustomization.yaml
echo 'tag: k7Qx2mVb9TzL' >secrets.yaml; encrypt secrets.yaml
cat >helmfile.yaml.gotmpl <<Y
environments: {default: {secrets: [secrets.yaml]}}
---
releases:
  - name: web
    chart: ./app
    namespace: $NS
    wait: false
    values: [{namePrefix: live-, namespace: beaten, domain: shop.test, images: [{name: web, newTag: {{ upper .Values.tag }}}]}]
    set: [{name: "images[0].newName", value: {{ get "image" "shop" .Values }}}]
Y
quiet() { "$@" >said 2>&1; local status=$?; cat said; grep -qi k7Qx2mVb9TzL said && wrong "$* shows the secret"; return $status; }
quiet hull stack plan && grep -q 'have no effect: domain, namespace' said || wrong "the ignored values are not named"
quiet hull stack apply && is deployment/live-web ..image shop:K7QX2MVB9TZL || wrong "the values are not deployed"
quiet hull stack plan --detailed-exitcode || wrong "a second plan is not empty"
SOPS_AGE_KEY_FILE=absent quiet hull stack plan --untrusted --detailed-exitcode || wrong "a plan without the key is not empty"
quiet hull drift web ./app --detailed-exitcode || wrong "hull drift forgets the values"
hull get values web | grep -q live- || wrong "the values are not on record"
quiet hull stack apply --state-values-set image=till && is deployment/live-web ..image till:K7QX2MVB9TZL || wrong "a new value is not applied"
quiet hull rollback web --no-wait && is deployment/live-web ..image shop:K7QX2MVB9TZL || wrong "the rollback fails"

quiet status_is 1 hull template ./app --set replicas=3 || wrong "outside a helmfile, a value with no effect is taken"
sed -i s/newTag/tag/ helmfile.yaml.gotmpl
quiet status_is 1 hull stack plan && grep -q 'no such "tag"' said || wrong "a misspelt key would deploy the old image"
