package risk

import (
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// objectsIn parses one YAML document from each text.
func objectsIn(t testing.TB, texts ...string) []object.Object {
	t.Helper()
	var objects []object.Object
	for _, text := range texts {
		documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
		if err != nil {
			t.Fatalf("%v in %s", err, text)
		}
		objects = append(objects, object.Object{Node: documents[0]})
	}
	return objects
}

// manifestOf takes "apiVersion Kind name".
func manifestOf(what, rest string) string {
	words := strings.Fields(what)
	return "{apiVersion: " + words[0] + ", kind: " + words[1] + ", metadata: {name: " + strings.Join(words[2:], " ") + "}, " + rest + "}"
}

// messagesOf returns the risks of a kind, and then what was not checked, behind a question mark.
func messagesOf(report Report, kind Kind) []string {
	var messages []string
	for _, found := range report.Risks {
		if found.Kind == kind {
			messages = append(messages, found.Message)
		}
	}
	for _, unchecked := range report.Unchecked {
		if unchecked.Kind == kind {
			messages = append(messages, "? "+unchecked.Message)
		}
	}
	return messages
}

type list = []string

type upgrade struct {
	old, new, want list
}

func checkUpgrades(t *testing.T, kind Kind, upgrades map[string]upgrade) {
	for name, u := range upgrades {
		t.Run(name, func(t *testing.T) {
			always := manifestOf("v1 ConfigMap always", "data: {}") // So that it is no first install.
			old, new := objectsIn(t, append(u.old, always)...), objectsIn(t, append(u.new, always)...)
			if got := messagesOf(Between(old, new, "", nil), kind); !slices.Equal(got, u.want) {
				t.Errorf("got  %q\nwant %q", got, u.want)
			}
			if idle := Between(new, new, "", nil); len(idle.Risks)+len(idle.Unchecked) > 0 {
				t.Errorf("with no change: %v", idle)
			}
		})
	}
}

func service(name, spec string) string { return manifestOf("v1 Service "+name, "spec: {"+spec+"}") }

func workload(what, pod string) string {
	return manifestOf(what, "spec: {template: {metadata: {labels: {app: web}}, spec: {"+pod+"}}}")
}

func TestDestroy(t *testing.T) {
	secret := manifestOf("v1 Secret key", "data: {a: Yg==}")
	checkUpgrades(t, Destroy, map[string]upgrade{
		"a Service": {old: list{service("a", ""), service("b", "clusterIP: None"), service("c", "type: LoadBalancer")}, want: list{
			"Service/a is deleted, with its cluster IP.", "Service/b is deleted, with its DNS name.",
			"Service/c is deleted, with its load balancer and that one's address.",
		}},
		"a workload": {old: list{workload("apps/v1 Deployment web", "containers: []")}, want: list{"Deployment/web is deleted, with its pods."}},
		"a route": {
			old:  list{manifestOf("networking.k8s.io/v1 Ingress web", "spec: {rules: [{host: a.example}]}")},
			want: list{"Ingress/web is deleted, with its routes for a.example."},
		},
		"a Secret":                        {old: list{secret}, want: list{"Secret/key is deleted, with its content."}},
		"a PVC, and its Secrets":          {old: list{secret, manifestOf("v1 PersistentVolumeClaim data", "spec: {}")}},
		"marked keep":                     {old: list{service("a, annotations: {helm.sh/resource-policy: keep}", "")}},
		"a hook":                          {old: list{service("a, annotations: {helm.sh/hook: test}", "")}},
		"it starts to name its namespace": {old: list{service("a", "")}, new: list{service("a, namespace: apps", "")}},
		"it moves":                        {old: list{service("a, namespace: one", "")}, new: list{service("a, namespace: two", "")}, want: list{"Service/a is deleted, with its cluster IP."}},
		"another API version":             {old: list{manifestOf("extensions/v1beta1 Ingress a", "spec: {}")}, new: list{manifestOf("networking.k8s.io/v1 Ingress a", "spec: {}")}},
	})
}

func TestHooksOfAPackageAreNotReplaced(t *testing.T) {
	job := func(image string) []object.Object {
		return objectsIn(t, workload("batch/v1 Job migrate", "containers: [{name: a, image: "+image+"}]"))
	}
	if !Between(job("a"), job("b"), "", nil).Has(Replace) || Between(AsHooks(job("a")), AsHooks(job("b")), "", nil).Has(Replace) {
		t.Error("only the Job that is no hook should be replaced")
	}
}

func TestServiceExposure(t *testing.T) {
	balancer := func(spec string) list { return list{service("web", "type: LoadBalancer, "+spec)} }
	checkUpgrades(t, Exposure, map[string]upgrade{
		"type":     {list{service("web", "")}, balancer(""), list{"Service/web changes its type from ClusterIP to LoadBalancer."}},
		"narrower": {balancer(""), list{service("web", "type: NodePort")}, nil},
		"new":      {nil, balancer(""), list{"Service/web is a new Service of type LoadBalancer."}},
		"renamed":  {list{service("old", "type: LoadBalancer")}, balancer(""), nil},
		"one goes and two come": {
			list{service("old", "type: NodePort")}, list{service("a", "type: NodePort"), service("b", "type: NodePort")},
			list{"Service/b is a new Service of type NodePort."},
		},
		"external IP":   {list{service("web", "")}, list{service("web", "externalIPs: [192.0.2.1]")}, list{"Service/web gets the external IP 192.0.2.1."}},
		"ranges go":     {balancer("loadBalancerSourceRanges: [10.0.0.0/8]"), balancer(""), list{"Service/web loses its loadBalancerSourceRanges."}},
		"ranges widen":  {balancer("loadBalancerSourceRanges: [10.0.0.0/16]"), balancer("loadBalancerSourceRanges: [10.0.0.0/8]"), list{"Service/web widens its loadBalancerSourceRanges to 10.0.0.0/8."}},
		"ranges shrink": {balancer("loadBalancerSourceRanges: [10.0.0.0/8]"), balancer("loadBalancerSourceRanges: [10.1.0.0/16]"), nil},
		"ranges come":   {balancer(""), balancer("loadBalancerSourceRanges: [10.1.0.0/16]"), nil},
		"no longer internal": {
			list{service("web, annotations: {networking.gke.io/load-balancer-type: Internal}", "type: LoadBalancer")}, balancer(""),
			list{"Service/web loses the annotation that keeps its load balancer internal."},
		},
		"one more port": {balancer("ports: [{port: 80}]"), balancer("ports: [{name: a, port: 80}, {name: b, port: 9000}]"), list{"Service/web opens the port 9000 outside the cluster."}},
		"a port moves":  {balancer("ports: [{name: a, port: 80}]"), balancer("ports: [{name: a, port: 8080}]"), nil},
	})
}

func TestADerivedHostIsMasked(t *testing.T) {
	ingress := func(host string) []object.Object {
		return objectsIn(t, manifestOf("networking.k8s.io/v1 Ingress web", "spec: {rules: [{host: "+host+"}]}"))
	}
	var m mask.Masker
	m.LearnDerived(mask.DerivedIn(ingress("f00dfeed.example")[0].Node, ingress("stand-in.example")[0].Node))
	got := messagesOf(Between(nil, ingress("f00dfeed.example"), "", &m), Exposure)
	if !slices.Equal(got, list{"Ingress/web serves the new host (masked)."}) {
		t.Errorf("got %q", got)
	}
}

func TestNewHosts(t *testing.T) {
	ingress := func(name, rules string) string {
		return manifestOf("networking.k8s.io/v1 Ingress "+name, "spec: {rules: ["+rules+"]}")
	}
	route := func(parent string) string {
		return manifestOf("gateway.networking.k8s.io/v1 HTTPRoute web", "spec: {parentRefs: [{"+parent+"}], hostnames: [a.example]}")
	}
	istio := func(gateway string) string {
		return manifestOf("networking.istio.io/v1 VirtualService web", "spec: {hosts: [a.example], gateways: ["+gateway+"]}")
	}
	first := ingress("web", "{host: a.example}")
	checkUpgrades(t, Exposure, map[string]upgrade{
		"one more":           {list{first}, list{ingress("web", "{host: a.example}, {host: b.example}")}, list{"Ingress/web serves the new host b.example."}},
		"the host is lost":   {list{first}, list{ingress("web", "{}")}, list{"Ingress/web routes requests for any host."}},
		"within a wildcard":  {list{ingress("web", "{host: '*.example'}")}, list{first}, nil},
		"another's wildcard": {list{ingress("all", "{}")}, list{ingress("all", "{}"), first}, list{"Ingress/web serves the new host a.example."}},
		"to an HTTPRoute":    {list{first}, list{route("name: public")}, nil},
		"an HTTPRoute":       {nil, list{route("name: public")}, list{"HTTPRoute/web serves the new host a.example."}},
		"inside a mesh":      {nil, list{route("kind: Service"), istio("mesh")}, nil},
		"Istio":              {nil, list{istio("public")}, list{"VirtualService/web serves the new host a.example."}},
		"OpenShift":          {nil, list{manifestOf("route.openshift.io/v1 Route web", "spec: {host: a.example}")}, list{"Route/web serves the new host a.example."}},
		"Traefik": {
			nil, list{manifestOf("traefik.io/v1alpha1 IngressRoute web", "spec: {routes: [{match: 'Host(`a.example`, `b.example`) && Path(`/x`)'}]}")},
			list{"IngressRoute/web serves the new hosts a.example and b.example."},
		},
	})
}

func TestPodExposure(t *testing.T) {
	pod := func(spec string) list { return list{workload("apps/v1 Deployment web", spec)} }
	secured := func(context string) list { return pod("containers: [{name: a, securityContext: {" + context + "}}]") }
	mounts := func(path, mount string) list {
		return pod("volumes: [{name: v, hostPath: {path: " + path + "}}], containers: [{name: a, volumeMounts: [{name: v, " + mount + "}]}]")
	}
	plain := secured("")
	checkUpgrades(t, Exposure, map[string]upgrade{
		"folded": {
			plain, pod("hostNetwork: true, hostPID: true, containers: [{name: a, ports: [{hostPort: 80}], securityContext: {privileged: true}}]"),
			list{"Deployment/web turns on hostNetwork and hostPID and runs the container a privileged."},
		},
		"host port":      {plain, pod("containers: [{name: a, ports: [{hostPort: 80}]}]"), list{"Deployment/web opens the host port 80."}},
		"host path":      {plain, mounts("/var", "readOnly: true"), list{"Deployment/web mounts the host path /var read-only."}},
		"now writable":   {mounts("/var", "readOnly: true"), mounts("/var", ""), list{"Deployment/web mounts the host path /var writable."}},
		"a smaller path": {mounts("/var/", ""), mounts("/var/log", "readOnly: true"), nil},
		"capabilities":   {secured("capabilities: {add: [KILL]}"), secured("capabilities: {add: [CAP_KILL, SYS_ADMIN, NET_BIND_SERVICE]}"), list{"Deployment/web adds the capability SYS_ADMIN."}},
		"less than all":  {secured("privileged: true"), secured("capabilities: {add: [SYS_ADMIN]}"), nil},
		"root":           {secured("runAsUser: 1"), secured("runAsUser: 0"), list{"Deployment/web runs the container a as root."}},
		"safeguards go": {
			secured("runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"), plain,
			list{"Deployment/web may now run as root, no longer drops all capabilities and now allows privilege escalation."},
		},
		"a safeguard moves to the pod": {secured("runAsUser: 1"), pod("securityContext: {runAsNonRoot: true}, containers: [{name: a}]"), nil},
		"a default is spelt out":       {plain, secured("allowPrivilegeEscalation: true"), nil},
		"a container is renamed":       {secured("privileged: true"), pod("containers: [{name: b, securityContext: {privileged: true}}]"), nil},
		"the workload is renamed":      {pod("hostPID: true, containers: []"), list{workload("apps/v1 DaemonSet agent", "hostPID: true, containers: []")}, nil},
		"a CronJob": {
			nil, list{manifestOf("batch/v1 CronJob a", "spec: {jobTemplate: {spec: {template: {spec: {hostIPC: true, containers: []}}}}}")},
			list{"CronJob/a turns on hostIPC."},
		},
	})
}

func TestWhatOnlyRunsIsNotLost(t *testing.T) {
	open, limited := service("web", "type: LoadBalancer"), service("web", "type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8]")
	objects := objectsIn(t, limited, open)
	s := Situation{Changes: []Change{{Old: objects[0], Recorded: objects[1], New: objects[1]}}}
	if report := s.Assess(); len(report.Risks) > 0 {
		t.Errorf("an apply leaves the ranges that someone else has set, but: %v", report.Risks)
	}
}

func TestNetworkPolicies(t *testing.T) {
	policy := func(name, spec string) string {
		return manifestOf("networking.k8s.io/v1 NetworkPolicy "+name, "spec: {podSelector: {matchLabels: {app: web}}, "+spec+"}")
	}
	web := workload("apps/v1 Deployment web", "containers: []")
	friends := "ingress: [{from: [{podSelector: {}}], ports: [{port: 80}]}]"
	denyAll := manifestOf("networking.k8s.io/v1 NetworkPolicy deny", "spec: {podSelector: {}}")
	gone := list{"NetworkPolicy/a is deleted, and no longer limits its pods' ingress."}
	checkUpgrades(t, Exposure, map[string]upgrade{
		"goes":                    {list{web, policy("a", friends)}, list{web}, gone},
		"goes from others' pods":  {list{policy("a", friends)}, nil, gone},
		"goes with its pods":      {list{web, policy("a", friends)}, nil, nil},
		"goes, and all is denied": {list{web, denyAll, policy("a", friends)}, list{web, denyAll}, nil},
		"held nothing back":       {list{web, policy("a", "ingress: [{}]")}, list{web}, nil},
		"renamed":                 {list{web, policy("a", friends)}, list{web, policy("b", friends)}, nil},
		"comes":                   {list{web}, list{web, policy("a", "ingress: [{}]")}, nil},
		"allows all":              {list{policy("a", friends)}, list{policy("a", "ingress: [{}]")}, list{"NetworkPolicy/a now allows all ingress."}},
		"a second allows all":     {list{web, policy("a", friends)}, list{web, policy("a", friends), policy("b", "ingress: [{}]")}, list{"NetworkPolicy/b now allows all ingress."}},
		"loses its peers": {
			list{policy("a", friends)}, list{policy("a", "ingress: [{ports: [{port: 80}]}]")},
			list{"NetworkPolicy/a now allows ingress from anywhere on the port 80."},
		},
		"a port gets a name": {list{policy("a", "ingress: [{ports: [{port: 80}]}]")}, list{policy("a", "ingress: [{ports: [{port: web}]}]")}, nil},
		"loses a direction": {
			list{policy("a", "policyTypes: [Ingress, Egress]")}, list{policy("a", "policyTypes: [Ingress]")},
			list{"NetworkPolicy/a no longer limits its pods' egress."},
		},
		"Cilium's": {list{manifestOf("cilium.io/v2 CiliumNetworkPolicy a", "spec: {}")}, nil, list{"CiliumNetworkPolicy/a is deleted, and no longer limits traffic."}},
	})
}

func role(what string, rules ...string) string {
	for i, rule := range rules {
		verbs, resources, _ := strings.Cut(rule, " on ")
		rules[i] = "{apiGroups: [''], verbs: [" + verbs + "], resources: [" + resources + "]}"
	}
	return manifestOf(rbacGroup+"/v1 "+what, "rules: ["+strings.Join(rules, ", ")+"]")
}

func binding(what, role, account string) string {
	kind, name, _ := strings.Cut(role, " ")
	return manifestOf(rbacGroup+"/v1 "+what, "roleRef: {kind: "+kind+", name: "+name+"}, subjects: [{kind: ServiceAccount, name: "+account+"}]")
}

func TestRBAC(t *testing.T) {
	bound := func(name string, rules ...string) list {
		return list{role("Role "+name, rules...), binding("RoleBinding "+name, "Role "+name, "web")}
	}
	usual := func(name string) list { return list{binding("RoleBinding "+name, "ClusterRole "+name, "web")} }
	withAccount := func(name string) list {
		return list{manifestOf("v1 ServiceAccount "+name, "secrets: []"), role("Role a", "get on pods"), binding("RoleBinding a", "Role a", name)}
	}
	aggregated := func(name string) list {
		return list{role("ClusterRole "+name+", labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}", "get on secrets")}
	}
	reader := role("ClusterRole a", "get on pods")
	checkUpgrades(t, Exposure, map[string]upgrade{
		"wider":     {bound("a", "get on pods"), bound("a", "get, list on pods, secrets"), list{"Role/a now allows get/list on secrets, list on pods."}},
		"reordered": {bound("a", "get, list on pods, secrets"), bound("a", "list, get on secrets", "list on pods", "get on pods"), nil},
		"narrower":  {bound("a", "'*' on '*'"), bound("a", "get on pods"), nil},
		"renamed":   {bound("a", "get on pods"), bound("b", "get on pods"), nil},
		"split":     {bound("a", "get on pods, secrets"), slices.Concat(bound("a", "get on pods"), bound("b", "get on secrets")), nil},
		"new":       {nil, bound("a", "get on pods"), list{"RoleBinding/a gives Role/a to ServiceAccount/web, which allows get on pods."}},
		"a new subject": {
			bound("a", "get on pods"), list{role("Role a", "get on pods"), binding("RoleBinding a", "Role a", "other")},
			list{"RoleBinding/a gives Role/a to ServiceAccount/other, which allows get on pods."},
		},
		"a renamed account": {withAccount("a"), withAccount("b"), nil},
		"to the whole cluster": {
			list{reader, binding("RoleBinding a", "ClusterRole a", "web")}, list{reader, binding("ClusterRoleBinding a", "ClusterRole a", "web")},
			list{"ClusterRoleBinding/a gives ClusterRole/a to ServiceAccount/web, which allows get on pods."},
		},
		"to one namespace":     {list{reader, binding("ClusterRoleBinding a", "ClusterRole a", "web")}, bound("a", "get on pods"), nil},
		"an existing role":     {usual("view"), usual("edit"), list{"RoleBinding/edit gives ClusterRole/edit to ServiceAccount/web."}},
		"a lesser one":         {usual("admin"), usual("view"), nil},
		"from cluster-admin":   {usual("cluster-admin"), bound("a", "get on pods"), nil},
		"from an unknown role": {usual("theirs"), bound("a", "get on pods"), list{"? Role/a is not compared with ClusterRole/theirs, whose rules are not known."}},
		"bound by nobody":      {nil, list{reader}, nil},
		"bound by others":      {list{reader}, list{role("ClusterRole a", "get on secrets")}, list{"ClusterRole/a now allows get on secrets."}},
		"aggregated":           {nil, aggregated("a"), list{"ClusterRole/a now allows get on secrets."}},
		"aggregated, renamed":  {aggregated("a"), aggregated("b"), nil},
	})
}

func TestFirstInstall(t *testing.T) {
	objects := objectsIn(t, service("web", "type: NodePort"), role("Role a", "get on secrets"), binding("RoleBinding a", "Role a", "web"),
		binding("ClusterRoleBinding all", "ClusterRole cluster-admin", "web"))
	want := list{
		"Service/web is a new Service of type NodePort.",
		"ClusterRoleBinding/all gives ClusterRole/cluster-admin to ServiceAccount/web, which allows everything.",
	}
	if got := messagesOf(Between(nil, objects, "", nil), Exposure); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
