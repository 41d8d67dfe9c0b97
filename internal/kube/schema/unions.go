package schema

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Rivals returns the fields of a struct that cannot be set together with key, sorted. In a probe, exec is a rival of httpGet.
func (t *Type) Rivals(key string) []string {
	if t.Kind() != Struct {
		return nil
	}
	var rivals, allies []string
	for _, arm := range t.arms() {
		if slices.Contains(arm, key) {
			allies = append(allies, arm...)
		} else {
			rivals = append(rivals, arm...)
		}
	}
	if allies == nil {
		return nil
	}
	slices.Sort(rivals)
	return slices.DeleteFunc(slices.Compact(rivals), func(field string) bool { return slices.Contains(allies, field) })
}

// arms returns the groups of fields of which a struct takes only one.
func (t *Type) arms() [][]string {
	var arms [][]string
	for _, field := range t.alternatives() {
		arms = append(arms, []string{field})
	}
	for _, arm := range t.source.schema.Get("oneOf").Elements() {
		if onlyRequires(arm) {
			arms = append(arms, texts(arm.Get("required")))
		}
	}
	return arms
}

// onlyRequires reports whether an arm of a oneOf only lists required fields. If it
// also constrains their values, its fields can be set beside those of another arm.
func onlyRequires(arm *document.Node) bool {
	constrained := slices.ContainsFunc(arm.Get("properties").Entries(), func(f document.Field) bool { return !f.Value.IsZero() })
	return !constrained && arm.With("required", nil).With("properties", nil).IsZero()
}

// alternatives returns the one-of of a built-in struct, which OpenAPI does not state.
func (t *Type) alternatives() []string {
	switch t.name {
	case "core.Probe":
		return []string{"exec", "grpc", "httpGet", "tcpSocket"}
	case "core.EnvVar":
		return []string{"value", "valueFrom"}
	case "core.EnvFromSource":
		return []string{"configMapRef", "secretRef"}
	case "core.VolumeMount":
		return []string{"subPath", "subPathExpr"}
	case "core.DownwardAPIVolumeFile":
		return []string{"fieldRef", "resourceFieldRef"}
	case "core.PodResourceClaim":
		return []string{"resourceClaimName", "resourceClaimTemplateName"}
	case "policy.PodDisruptionBudgetSpec":
		return []string{"maxUnavailable", "minAvailable"}
	case "admissionregistration.WebhookClientConfig", "apiextensions.WebhookClientConfig":
		return []string{"service", "url"}
	case "admissionregistration.ParamRef":
		return []string{"name", "selector"}
	case "core.LifecycleHandler", "core.EnvVarSource", "core.VolumeProjection",
		"networking.IngressBackend", "networking.ServiceBackendPort":
		return t.fieldsOfType("")
	case "core.Volume", "core.PersistentVolumeSpec":
		return t.fieldsOfType("VolumeSource")
	}
	return nil
}

// fieldsOfType returns the fields whose definition's name ends in suffix.
func (t *Type) fieldsOfType(suffix string) []string {
	var fields []string
	for _, f := range t.source.schema.Get("properties").Entries() {
		if strings.HasSuffix(t.Field(f.Key).name, suffix) {
			fields = append(fields, f.Key)
		}
	}
	return fields
}

// Excluded returns the fields that parent, a value of type t, may not have
// because of a discriminator such as type: Recreate. A discriminator that
// parent does not set excludes nothing.
func (t *Type) Excluded(parent *document.Node) []string {
	if t == nil {
		return nil
	}
	var fields []string
	for _, c := range conditionsOf(t.name, parent) {
		if chosen := parent.GetText(c.discriminator); chosen != "" && !slices.Contains(c.values, chosen) {
			fields = append(fields, c.field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// condition allows a field only while a discriminator has one of some values.
type condition struct {
	field, discriminator string
	values               []string
}

func only(field, discriminator string, values ...string) condition {
	return condition{field, discriminator, values}
}

// namedBy is for the common union, in which type: Pods goes with the field pods.
func namedBy(discriminator string, values ...string) []condition {
	conditions := make([]condition, len(values))
	for i, value := range values {
		conditions[i] = only(strings.ToLower(value[:1])+value[1:], discriminator, value)
	}
	return conditions
}

// conditionsOf lists the conditions of a built-in struct. The server's validation has them, and OpenAPI does not.
func conditionsOf(name string, parent *document.Node) []condition {
	switch name {
	case "apps.DeploymentStrategy", "apps.DaemonSetUpdateStrategy", "apps.StatefulSetUpdateStrategy":
		return namedBy("type", "RollingUpdate")
	case "core.SeccompProfile", "core.AppArmorProfile":
		return []condition{only("localhostProfile", "type", "Localhost")}
	case "core.ServiceSpec":
		return serviceConditions(parent)
	case "autoscaling.MetricSpec":
		return namedBy("type", "ContainerResource", "External", "Object", "Pods", "Resource")
	case "autoscaling.MetricTarget":
		return append(namedBy("type", "Value", "AverageValue"), only("averageUtilization", "type", "Utilization"))
	case "apiextensions.CustomResourceConversion":
		return namedBy("strategy", "Webhook")
	case "networking.IngressClassParametersReference":
		return namedBy("scope", "Namespace")
	case "flowcontrol.Subject":
		return namedBy("kind", "Group", "ServiceAccount", "User")
	case "flowcontrol.PriorityLevelConfigurationSpec":
		return namedBy("type", "Exempt", "Limited")
	case "flowcontrol.LimitResponse":
		return []condition{only("queuing", "type", "Queue")}
	}
	return nil
}

func serviceConditions(spec *document.Node) []condition {
	conditions := []condition{
		only("externalName", "type", "ExternalName"),
		only("sessionAffinityConfig", "sessionAffinity", "ClientIP"),
		only("healthCheckNodePort", "externalTrafficPolicy", "Local"),
	}
	forLoadBalancers := []string{"allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass", "loadBalancerSourceRanges"}
	for _, field := range forLoadBalancers {
		conditions = append(conditions, only(field, "type", "LoadBalancer"))
	}
	for _, field := range []string{"clusterIP", "clusterIPs", "internalTrafficPolicy", "ipFamilies", "ipFamilyPolicy"} {
		conditions = append(conditions, only(field, "type", "ClusterIP", "NodePort", "LoadBalancer"))
	}
	external := []string{"NodePort", "LoadBalancer"}
	if !spec.Get("externalIPs").IsZero() {
		external = append(external, "ClusterIP")
	}
	return append(conditions, only("externalTrafficPolicy", "type", external...))
}
