package schema

import (
	"maps"
	"math"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

// rules are the defaults of one struct or map, by field.
type rules map[string]rule

// serverDefaults is what kube-apiserver fills in beyond the defaults that its
// OpenAPI states. A key is a definition, or a path from a kind where the
// definition is treated differently elsewhere. It follows each group's
// defaults.go and the registry strategies, such as
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/core/v1/defaults.go
func serverDefaults() map[string]rules {
	defaults.once.Do(func() {
		defaults.table = podDefaults()
		maps.Copy(defaults.table, workloadDefaults())
		maps.Copy(defaults.table, networkDefaults())
		maps.Copy(defaults.table, storageDefaults())
		maps.Copy(defaults.table, policyDefaults())
		maps.Copy(defaults.table, extensionDefaults())
	})
	return defaults.table
}

// The rules refer back to the table, so sync.OnceValue would be an initialisation cycle.
var defaults struct {
	once  sync.Once
	table map[string]rules
}

func podDefaults() map[string]rules {
	container := rules{
		"imagePullPolicy":          pullPolicyOf("image"),
		"terminationMessagePath":   text("/dev/termination-log"),
		"terminationMessagePolicy": text("File"),
	}
	files := rules{"defaultMode": number(0o644)}
	table := map[string]rules{
		"core.PodSpec": {
			"dnsPolicy":                     text("ClusterFirst"),
			"restartPolicy":                 text("Always"),
			"schedulerName":                 text("default-scheduler"),
			"securityContext":               is(`{}`),
			"terminationGracePeriodSeconds": number(30),
			// The server also copies the other way. But if both counted as defaults, an account that someone added would go unseen.
			"serviceAccount": sameAs("serviceAccountName"),
		},
		"core.Container":          container,
		"core.EphemeralContainer": container,
		"core.Probe": {
			"timeoutSeconds": number(1), "periodSeconds": number(10), "successThreshold": number(1), "failureThreshold": number(3),
		},
		"core.HTTPGetAction":         {"path": text("/"), "scheme": text("HTTP")},
		"core.ObjectFieldSelector":   {"apiVersion": text("v1")},
		"core.ResourceFieldSelector": {"divisor": text("0")},

		"core.Volume":                        {"emptyDir": is(`{}`)},
		"core.ConfigMapVolumeSource":         files,
		"core.DownwardAPIVolumeSource":       files,
		"core.ProjectedVolumeSource":         files,
		"core.SecretVolumeSource":            files,
		"core.HostPathVolumeSource":          {"type": text("")},
		"core.ImageVolumeSource":             {"pullPolicy": pullPolicyOf("reference")},
		"core.ServiceAccountTokenProjection": {"expirationSeconds": number(3600)},

		// A Pod gets more than a template, partly from the admission plugins that are on by default.
		"core.Pod.spec": {
			"enableServiceLinks": is(`true`),
			"serviceAccountName": text("default"),
			"priority":           ifSet("priorityClassName", anything, number(0)),
			"preemptionPolicy":   ifSet("priorityClassName", anything, text("PreemptLowerPriority")),
			"tolerations":        eachItem(isDefaultToleration),
			"volumes":            eachItem(isTokenVolume),
		},
		"core.Pod.spec.resources": {"requests": anything}, // summed from the containers
	}
	for _, path := range []string{"core.Pod.spec.containers.*", "core.Pod.spec.initContainers.*"} {
		table[path] = rules{"volumeMounts": eachItem(isTokenVolume)}
		table[path+".resources"] = rules{"requests": entriesFrom("limits")}
		table[path+".ports.*"] = rules{"hostPort": sameAs("containerPort")} // with hostNetwork
	}
	return table
}

// pullPolicyOf is Always for the tag latest, which is also the tag of an image with neither a tag nor a digest.
func pullPolicyOf(imageField string) rule {
	return func(c candidate) bool {
		name, _, pinned := strings.Cut(c.parent.GetText(imageField), "@")
		_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
		hasVersion := tagged || pinned
		impliesLatest := name != "" && !hasVersion
		if tag == "latest" || impliesLatest {
			return c.value.Text == "Always"
		}
		return c.value.Text == "IfNotPresent"
	}
}

func isDefaultToleration(item *document.Node) bool {
	key := item.GetText("key")
	if key != "node.kubernetes.io/not-ready" && key != "node.kubernetes.io/unreachable" {
		return false
	}
	return item.GetText("effect") == "NoExecute" && item.GetText("tolerationSeconds") == "300"
}

func isTokenVolume(item *document.Node) bool {
	return strings.HasPrefix(item.GetText("name"), "kube-api-access-")
}

func workloadDefaults() map[string]rules {
	rolling := rules{"type": text("RollingUpdate"), "rollingUpdate": ifText("type", "RollingUpdate", is(`{}`), never)}
	jobLabels := rules{
		"controller-uid": anything, "batch.kubernetes.io/controller-uid": anything,
		"job-name": anything, "batch.kubernetes.io/job-name": anything,
	}
	const (
		doubling = `{"type": "Percent", "value": 100, "periodSeconds": 15}`
		fourPods = `{"type": "Pods", "value": 4, "periodSeconds": 15}`
		cpuAt80  = `{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}`
	)
	return map[string]rules{
		"apps.DeploymentSpec":          {"replicas": number(1), "revisionHistoryLimit": number(10), "progressDeadlineSeconds": number(600)},
		"apps.DeploymentStrategy":      rolling,
		"apps.RollingUpdateDeployment": {"maxSurge": text("25%"), "maxUnavailable": text("25%")},
		"apps.ReplicaSetSpec":          {"replicas": number(1)},
		"core.ReplicationControllerSpec": {"selector": func(c candidate) bool {
			return document.Equal(c.value, c.parent.Get("template", "metadata", "labels"))
		}},

		"apps.DaemonSet.metadata.annotations": {"deprecated.daemonset.template.generation": anything},
		"apps.DaemonSetSpec":                  {"revisionHistoryLimit": number(10)},
		"apps.DaemonSetUpdateStrategy":        rolling,
		"apps.RollingUpdateDaemonSet":         {"maxSurge": number(0), "maxUnavailable": number(1)},

		"apps.StatefulSetSpec": {
			"replicas":                             number(1),
			"revisionHistoryLimit":                 number(10),
			"podManagementPolicy":                  text("OrderedReady"),
			"persistentVolumeClaimRetentionPolicy": is(`{}`),
		},
		"apps.StatefulSetUpdateStrategy":                       rolling,
		"apps.RollingUpdateStatefulSetStrategy":                {"partition": number(0), "maxUnavailable": number(1)},
		"apps.StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": text("Retain"), "whenScaled": text("Retain")},
		"apps.StatefulSet.spec.volumeClaimTemplates.*":         {"apiVersion": text("v1"), "kind": text("PersistentVolumeClaim")},

		// The Job inside a CronJob gets none of these.
		"batch.Job.spec": {
			"parallelism":          number(1),
			"completions":          ifText("parallelism", "1", number(1), never),
			"backoffLimit":         ifSet("backoffLimitPerIndex", number(math.MaxInt32), number(6)),
			"completionMode":       text("NonIndexed"),
			"suspend":              is(`false`),
			"manualSelector":       is(`false`),
			"podReplacementPolicy": ifSet("podFailurePolicy", text("Failed"), text("TerminatingOrFailed")),
			"selector":             ifText("manualSelector", "true", never, anything),
		},
		"batch.Job.metadata.labels":                    jobLabels,
		"batch.Job.spec.template.metadata.labels":      jobLabels,
		"batch.PodFailurePolicyOnPodConditionsPattern": {"status": text("True")},
		"batch.CronJobSpec": {
			"concurrencyPolicy":          text("Allow"),
			"suspend":                    is(`false`),
			"successfulJobsHistoryLimit": number(3),
			"failedJobsHistoryLimit":     number(1),
		},

		"autoscaling.HorizontalPodAutoscalerSpec": {
			"minReplicas": number(1), "metrics": is("[" + cpuAt80 + "]"), "targetCPUUtilizationPercentage": number(80),
		},
		"autoscaling.HorizontalPodAutoscalerBehavior": {"scaleUp": is(`{}`), "scaleDown": is(`{}`)},
		"autoscaling.HPAScalingRules":                 {"selectPolicy": text("Max")},
		"autoscaling.HorizontalPodAutoscaler.spec.behavior.scaleUp": {
			"stabilizationWindowSeconds": number(0), "policies": is("[" + fourPods + "," + doubling + "]"),
		},
		"autoscaling.HorizontalPodAutoscaler.spec.behavior.scaleDown": {"policies": is("[" + doubling + "]")},
	}
}

func networkDefaults() map[string]rules {
	tcp := rules{"protocol": text("TCP")}
	return map[string]rules{
		"core.ServiceSpec": {
			"type":                          text("ClusterIP"),
			"sessionAffinity":               text("None"),
			"sessionAffinityConfig":         ifText("sessionAffinity", "ClientIP", is(`{}`), never),
			"externalTrafficPolicy":         text("Cluster"),
			"internalTrafficPolicy":         text("Cluster"),
			"allocateLoadBalancerNodePorts": is(`true`),
			"ipFamilies":                    anything,
			"ipFamilyPolicy": ifText("clusterIP", "None",
				ifSet("selector", text("SingleStack"), text("RequireDualStack")), text("SingleStack")),
		},
		"core.SessionAffinityConfig": {"clientIP": is(`{}`)},
		"core.ClientIPConfig":        {"timeoutSeconds": number(10800)},
		"core.ServicePort":           {"targetPort": sameAs("port")},
		"core.EndpointPort":          tcp,
		"discovery.EndpointPort":     {"name": text(""), "protocol": text("TCP")},

		"networking.NetworkPolicySpec":               {"policyTypes": ifSet("egress", is(`["Ingress", "Egress"]`), is(`["Ingress"]`))},
		"networking.NetworkPolicyPort":               tcp,
		"networking.IngressClassParametersReference": {"scope": text("Cluster")},
	}
}

func storageDefaults() map[string]rules {
	devices := rules{"allocationMode": text("ExactCount"), "count": number(1)}
	return map[string]rules{
		"core.Secret":                      {"type": text("Opaque")},
		"core.PersistentVolumeClaimSpec":   {"volumeMode": text("Filesystem")},
		"core.PersistentVolumeClaimStatus": {"phase": text("Pending")},
		"core.PersistentVolumeClaim.spec": {
			"storageClassName": anything, // the cluster's default class
			"dataSource":       sameAs("dataSourceRef"),
			"dataSourceRef":    sameAs("dataSource"),
		},
		"core.PersistentVolumeClaim.metadata": {"finalizers": is(`["kubernetes.io/pvc-protection"]`)},
		"core.PersistentVolume.metadata":      {"finalizers": is(`["kubernetes.io/pv-protection"]`)},
		"core.PersistentVolumeSpec":           {"volumeMode": text("Filesystem"), "persistentVolumeReclaimPolicy": text("Retain")},

		"storage.VolumeAttributesClass.metadata": {"finalizers": is(`["kubernetes.io/vac-protection"]`)},
		"storage.StorageClass":                   {"reclaimPolicy": text("Delete"), "volumeBindingMode": text("Immediate")},
		"storage.CSIDriverSpec": {
			"attachRequired":       is(`true`),
			"fsGroupPolicy":        text("ReadWriteOnceWithFSType"),
			"podInfoOnMount":       is(`false`),
			"requiresRepublish":    is(`false`),
			"seLinuxMount":         is(`false`),
			"storageCapacity":      is(`false`),
			"volumeLifecycleModes": is(`["Persistent"]`),
		},

		"resource.DeviceRequest":      devices,
		"resource.ExactDeviceRequest": devices,
		"resource.DeviceSubRequest":   devices,
		"resource.DeviceTaint":        {"timeAdded": anything},
	}
}

func policyDefaults() map[string]rules {
	const rbac = "rbac.authorization.k8s.io"
	return map[string]rules{
		"core.Namespace.metadata.labels": {"kubernetes.io/metadata.name": anything},
		"core.NamespaceSpec":             {"finalizers": is(`["kubernetes"]`)},
		"core.LimitRangeItem": {
			"default":        ifText("type", "Container", entriesFrom("max"), never),
			"defaultRequest": ifText("type", "Container", entriesFrom("default", "min"), never),
		},
		"rbac.RoleRef":             {"apiGroup": text(rbac)},
		"rbac.Subject":             {"apiGroup": ifText("kind", "ServiceAccount", text(""), text(rbac))},
		"scheduling.PriorityClass": {"preemptionPolicy": text("PreemptLowerPriority")},

		"certificates.CertificateSigningRequestSpec": {"username": anything, "uid": anything, "groups": anything, "extra": anything},

		"flowcontrol.FlowSchemaSpec":                    {"matchingPrecedence": number(1000)},
		"flowcontrol.ExemptPriorityLevelConfiguration":  {"nominalConcurrencyShares": number(0), "lendablePercent": number(0)},
		"flowcontrol.LimitedPriorityLevelConfiguration": {"nominalConcurrencyShares": number(30), "lendablePercent": number(0)},
		"flowcontrol.QueuingConfiguration":              {"handSize": number(8), "queues": number(64), "queueLengthLimit": number(50)},
	}
}

func extensionDefaults() map[string]rules {
	matching := rules{"matchPolicy": text("Equivalent"), "namespaceSelector": is(`{}`), "objectSelector": is(`{}`)}
	validating := rules{"failurePolicy": text("Fail"), "timeoutSeconds": number(10)}
	maps.Copy(validating, matching)
	mutating := rules{"reinvocationPolicy": text("Never")}
	maps.Copy(mutating, validating)
	everyScope, https := rules{"scope": text("*")}, rules{"port": number(443)}
	return map[string]rules{
		"admissionregistration.MutatingWebhook":               mutating,
		"admissionregistration.ValidatingWebhook":             validating,
		"admissionregistration.MatchResources":                matching,
		"admissionregistration.MutatingAdmissionPolicySpec":   {"failurePolicy": text("Fail")},
		"admissionregistration.ValidatingAdmissionPolicySpec": {"failurePolicy": text("Fail")},
		"admissionregistration.RuleWithOperations":            everyScope,
		"admissionregistration.NamedRuleWithOperations":       everyScope,
		"admissionregistration.ServiceReference":              https,
		"apiregistration.ServiceReference":                    https,

		"apiextensions.ServiceReference":             https,
		"apiextensions.CustomResourceDefinitionSpec": {"conversion": is(`{"strategy": "None"}`)},
		"apiextensions.CustomResourceDefinitionNames": {
			"singular": func(c candidate) bool { return c.value.Text == strings.ToLower(c.parent.GetText("kind")) },
			"listKind": func(c candidate) bool { return c.value.Text == c.parent.GetText("kind")+"List" },
		},
	}
}
