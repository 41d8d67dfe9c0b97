package ready

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

var shortCondition = regexp.MustCompile(`^([^=]+)=(\w+):?(\w*)@?(\d*)$`)

// conditions returns a status whose conditions are given as Type=Status:Reason@generation, where the last two are optional.
func conditions(short ...string) string {
	var all []string
	for _, text := range short {
		part := shortCondition.FindStringSubmatch(text)
		fields := fmt.Sprintf("type: %s, status: '%s'", part[1], part[2])
		if part[3] != "" {
			fields += ", reason: " + part[3]
		}
		if part[4] != "" {
			fields += ", observedGeneration: " + part[4]
		}
		all = append(all, "{"+fields+"}")
	}
	return "{conditions: [" + strings.Join(all, ", ") + "]}"
}

func TestShippedRulesCompileAndNoKindHasTwo(t *testing.T) {
	var list []Rule
	for _, written := range readShippedFiles() {
		rule, err := parseRule(written)
		if err != nil || rule.Kind == "" {
			t.Fatalf("%s: %+v, %v", written.Position(), rule, err)
		}
		list = append(list, rule)
	}
	if _, err := NewRules(list); err != nil {
		t.Fatal(err)
	}
}

func TestNoShippedRuleFailsANewObjectOrGoesByAnOldStatus(t *testing.T) {
	const old = "status: {observedGeneration: 1, phase: Failed, health: red, conditions: [{type: Ready, status: 'False'}]}"
	for _, written := range readShippedFiles() {
		head := fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {generation: 2}, ", written.GetText("apiVersion"), written.GetText("kind"))
		fresh, outdated := Rules{}.Judge(parse(t, head), Started), Rules{}.Judge(parse(t, head+old), Started)
		if fresh.State == Failed || fresh.State == Unknown {
			t.Errorf("%s with no status is %s: %s", fresh.Kind, fresh.State, fresh.Message)
		}
		if outdated.State != fresh.State {
			t.Errorf("%s is %s by an old status, and %s with none", fresh.Kind, outdated.State, fresh.State)
		}
	}
}

func TestShippedRules(t *testing.T) {
	is := func(short ...string) string { return "status: " + conditions(short...) }
	parent := func(name string, short ...string) string {
		return "{parentRef: {name: " + name + "}, " + strings.TrimPrefix(conditions(short...), "{")
	}
	route := func(parents ...string) string {
		return "spec: {parentRefs: [{name: a}, {name: b}]}, status: {parents: [" + strings.Join(parents, ", ") + "]}"
	}
	gateway := func(listener ...string) string {
		return "status: {listeners: [" + conditions(listener...) + "], " + strings.TrimPrefix(conditions("Accepted=True", "Programmed=True"), "{")
	}
	const promoted = "stableRS: a, currentPodHash: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1"

	for kind, cases := range map[string]map[string]State{
		"cert-manager.io Certificate": {
			"":                                Progressing,
			is("Ready=True@2"):                Ready,
			is("Ready=True@1"):                Progressing,
			is("Ready=False@1"):               Progressing,
			is("Ready=False", "Issuing=True"): Progressing,
			is("Ready=False", "Issuing=False:Failed"): Failed,
			is("Ready=True", "Issuing=False:Failed"):  Ready,
		},
		"cert-manager.io CertificateRequest": {is("Ready=False:Pending"): Progressing, is("Denied=True"): Failed, is("Ready=True"): Ready},
		"cert-manager.io ClusterIssuer":      {is("Ready=False"): Failed, is("Ready=True"): Ready},

		"gateway.networking.k8s.io GatewayClass": {is("Accepted=False:Pending"): Progressing, is("Accepted=False"): Failed, is("Accepted=True"): Ready},
		"gateway.networking.k8s.io Gateway": {
			is("Accepted=Unknown:Pending", "Programmed=Unknown:Pending"): Progressing,
			is("Accepted=True", "Programmed=False:AddressNotAssigned"):   Progressing,
			is("Accepted=True", "Programmed=False:Invalid"):              Failed,
			gateway("Programmed=True", "Conflicted=False"):               Ready,
			gateway("Programmed=True@1"):                                 Progressing,
			gateway("ResolvedRefs=False:InvalidCertificateRef"):          Failed,
		},
		"gateway.networking.k8s.io HTTPRoute": {
			"":                                  Ready,
			route():                             Progressing,
			route(parent("a", "Accepted=True")): Progressing,
			route(parent("a", "Accepted=True"), parent("b", "Accepted=True@1")):                                Progressing,
			route(parent("a", "Accepted=True"), parent("b", "Accepted=True"), parent("c", "Accepted=False@1")): Ready,
			route(parent("a", "Accepted=True", "ResolvedRefs=False:BackendNotFound")):                          Failed,
			"status: {parents: [" + conditions("Accepted=True") + "]}":                                         Ready,
			"status: {parents: [" + conditions("Accepted=True@1") + "]}":                                       Progressing,
		},
		"gateway.networking.k8s.io BackendTLSPolicy": {"": Ready, "status: {ancestors: [" + conditions("Accepted=False") + "]}": Failed},
		"gateway.networking.k8s.io ReferenceGrant":   {"": Ready},

		"argoproj.io Rollout": {
			"status: {observedGeneration: '2', phase: Healthy}":               Ready,
			"status: {observedGeneration: '1', phase: Healthy}":               Progressing,
			"status: {observedGeneration: '2', phase: Degraded}":              Failed,
			"status: {observedGeneration: '1', phase: Degraded}":              Progressing,
			"status: {phase: Paused, stableRS: a, currentPodHash: b}":         Progressing,
			"spec: {paused: true}, status: {phase: Paused, " + promoted + "}": Ready,
			"status: {" + promoted + "}":                                      Ready,
			is("Progressing=False:RolloutAborted"):                            Failed,
		},
		"argoproj.io AnalysisRun": {"status: {phase: Inconclusive}": Progressing, "status: {phase: Error}": Failed, "status: {phase: Successful}": Ready},

		"monitoring.coreos.com Prometheus": {
			is("Available=True", "Reconciled=True"):          Ready,
			is("Available=Degraded", "Reconciled=True"):      Progressing,
			is("Available=True", "Reconciled=False"):         Failed,
			is("Available=False:NoPodReady"):                 Failed,
			"spec: {paused: true}":                           Ready,
			"spec: {paused: true}, " + is("Available=False"): Progressing,
		},
		"monitoring.coreos.com ServiceMonitor": {"": Ready, "status: {bindings: [" + conditions("Accepted=False") + "]}": Failed},
		"monitoring.coreos.com PrometheusRule": {"": Ready},

		"external-secrets.io ExternalSecret":        {"": Progressing, is("Ready=False"): Failed, is("Ready=True"): Ready},
		"external-secrets.io ClusterExternalSecret": {"status: {failedNamespaces: [{namespace: a}]}": Failed, is("Ready=True"): Ready},
		"bitnami.com SealedSecret":                  {"": Progressing, is("Synced=False"): Failed, is("Synced=True"): Ready},

		"postgresql.cnpg.io Cluster": {
			"status: {phase: Cluster in healthy state}":                               Ready,
			"status: {phase: Failing over}":                                           Progressing,
			"status: {phase: Cluster is unrecoverable and needs manual intervention}": Failed,
			is("Ready=False", "cnpg.io/hibernation=True"):                             Ready,
		},
		"postgresql.cnpg.io Backup":   {"status: {phase: running}": Progressing, "status: {phase: failed}": Failed, "status: {phase: completed}": Ready},
		"postgresql.cnpg.io Pooler":   {"": Ready, "status: {phase: paused}": Ready, "status: {phase: inactive}": Progressing},
		"postgresql.cnpg.io Database": {"": Progressing, "status: {applied: false}": Failed, "status: {applied: true}": Ready},
		"acid.zalan.do postgresql": {
			"status: {PostgresClusterStatus: Creating}":   Progressing,
			"status: {PostgresClusterStatus: SyncFailed}": Failed,
			"status: {PostgresClusterStatus: Running}":    Ready,
		},

		"kafka.strimzi.io Kafka": {
			is("NotReady=True:Creating"):         Progressing,
			is("NotReady=True:TimeoutException"): Failed,
			is("Warning=True", "Ready=True"):     Ready,
			is("ReconciliationPaused=True"):      Ready,
		},
		"kafka.strimzi.io KafkaTopic":     {is("Ready=False"): Failed, is("Unmanaged=True"): Ready},
		"kafka.strimzi.io KafkaRebalance": {is("Rebalancing=True"): Progressing, is("ProposalReady=True"): Ready},

		"elasticsearch.k8s.elastic.co Elasticsearch": {
			"status: {phase: Ready, health: green}":         Ready,
			"status: {phase: Ready, health: yellow}":        Progressing,
			"status: {phase: Ready, health: red}":           Failed,
			"status: {phase: ApplyingChanges, health: red}": Progressing,
		},
		"kibana.k8s.elastic.co Kibana": {"status: {health: red}": Failed, "status: {health: green}": Ready},

		"rabbitmq.com RabbitmqCluster": {
			is("AllReplicasReady=True", "ClusterAvailable=True", "NoWarnings=False", "ReconcileSuccess=True"): Ready,
			is("AllReplicasReady=False:NotAllPodsReady", "ReconcileSuccess=True"):                             Progressing,
			is("AllReplicasReady=False:ScaledToZero", "ClusterAvailable=False"):                               Ready,
			is("AllReplicasReady=True", "ReconcileSuccess=False"):                                             Failed,
		},
		"rabbitmq.com Vhost": {is("Ready=False"): Failed, is("Ready=True"): Ready},
		"keda.sh ScaledObject": {
			is("Ready=True", "Active=False"):   Ready,
			is("Ready=True", "Fallback=True"):  Failed,
			is("Ready=Unknown"):                Progressing,
			is("Ready=Unknown", "Paused=True"): Ready,
			is("Ready=False", "Paused=True"):   Progressing,
		},
		"snapshot.storage.k8s.io VolumeSnapshot": {
			"status: {readyToUse: false}": Progressing, "status: {error: {message: full}}": Failed, "status: {readyToUse: true}": Ready,
		},
		"ceph.rook.io CephCluster": {
			"status: {phase: Ready, ceph: {health: HEALTH_OK}}":   Ready,
			"status: {phase: Ready, ceph: {health: HEALTH_WARN}}": Progressing,
			"status: {phase: Ready, ceph: {health: HEALTH_ERR}}":  Failed,
			"status: {phase: Connected}":                          Ready,
		},
		"ceph.rook.io CephObjectStoreUser": {"status: {phase: ReconcileFailed}": Failed, "status: {phase: Ready}": Ready},

		"kustomize.toolkit.fluxcd.io Kustomization": {
			is("Ready=True@2"):                                        Ready,
			is("Ready=True", "Reconciling=True"):                      Progressing,
			is("Ready=False:DependencyNotReady"):                      Progressing,
			is("Ready=False:BuildFailed", "Reconciling=True"):         Failed,
			"spec: {suspend: true}, status: {observedGeneration: -1}": Ready,
			"spec: {suspend: true}, " + is("Ready=False:BuildFailed"): Progressing,
			"status: {observedGeneration: -1, conditions: [{type: Ready, status: 'False', observedGeneration: 2}]}": Failed,
		},
		"source.toolkit.fluxcd.io HelmRepository": {"": Progressing, "spec: {type: oci}, status: {observedGeneration: -1}": Ready},
		"notification.toolkit.fluxcd.io Alert":    {"": Ready, is("Ready=False"): Failed},
		"notification.toolkit.fluxcd.io Provider": {"": Ready},
	} {
		group, name, _ := strings.Cut(kind, " ")
		for fields, want := range cases {
			o := parse(t, fmt.Sprintf("apiVersion: %s/v9, kind: %s, metadata: {generation: 2}, %s", group, name, fields))
			if got := (Rules{}).Judge(o, Started); got.State != want || got.By != ShippedRule {
				t.Errorf("%s with %s: got %s by %s (%s), want %s", name, fields, got.State, got.By, got.Message, want)
			}
		}
	}
}

func TestWhatAnAnnotationPausesHasNotFailed(t *testing.T) {
	for _, c := range []struct{ kind, mark, status string }{
		{"kafka.strimzi.io/v1, kind: Kafka", "annotations: {strimzi.io/pause-reconciliation: 'true'}", conditions("NotReady=True")},
		{"kibana.k8s.elastic.co/v1, kind: Kibana", "annotations: {eck.k8s.elastic.co/managed: 'false'}", "{health: red}"},
		{"postgresql.cnpg.io/v1, kind: Cluster", "annotations: {cnpg.io/reconciliationLoop: disabled}", "{phase: Invalid cluster definition}"},
		{"rabbitmq.com/v1, kind: RabbitmqCluster", "labels: {rabbitmq.com/pauseReconciliation: 'true'}", conditions("ReconcileSuccess=False")},
	} {
		for mark, want := range map[string]State{"": Failed, c.mark: Progressing} {
			o := parse(t, fmt.Sprintf("apiVersion: %s, metadata: {%s}, status: %s", c.kind, mark, c.status))
			if got := (Rules{}).Judge(o, Started); got.State != want {
				t.Errorf("%s with {%s}: got %s, want %s", c.kind, mark, got.State, want)
			}
		}
	}
}
