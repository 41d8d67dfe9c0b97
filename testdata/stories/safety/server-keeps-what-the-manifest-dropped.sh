# The server keeps some fields that a manifest has dropped, or that followed from the old one. After an upgrade,
# each object is as a new one would be. Where that cannot be, the upgrade fails.
chart app
later "kubectl delete clusterrole $NS"; later "kubectl delete namespace $NS-own --wait=false"
cat >app/templates/all.yaml <<'Y'
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}], selector: {app: web} {{ if .Values.on }}, ipFamilyPolicy: PreferDualStack{{ end }} }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {} {{ if .Values.on }}, egress: [{ports: [{port: 53}]}]{{ end }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ .Release.Namespace }}"}
{{ if .Values.on }}aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}{{ end }}
---
apiVersion: v1
kind: Namespace
metadata: {name: "{{ .Release.Namespace }}-own"}
{{ if .Values.finalizer }}spec: {finalizers: [example.test/backup]}{{ end }}
Y
has_rules() { kubectl get clusterrole "$NS" -o 'jsonpath={.rules[0]}' | grep -q verbs; }
setup hull install app ./app --set on=true
setup await 20 has_rules
setup hull upgrade app ./app --set on=false
is service/web .spec.ipFamilyPolicy SingleStack || wrong "the Service keeps its policy"
is networkpolicy/web '.spec.policyTypes[*]' Ingress || wrong "the policy now denies all egress"
! has_rules || wrong "the role goes on granting what it had aggregated"
hull drift app --detailed-exitcode || wrong "that shows as drift"
setup hull upgrade app ./app --set on=true
is networkpolicy/web '.spec.policyTypes[*]' 'Ingress Egress' || wrong "the new egress rules are void"
! hull upgrade app ./app --set on=true,finalizer=true 2>log && grep -q spec.finalizers log || wrong "a finalizer that never arrives passes"
