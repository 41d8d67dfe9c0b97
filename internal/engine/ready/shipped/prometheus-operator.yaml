# https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c/pkg/apis/monitoring/v1/types.go
health:
  # Available is False with no ready pod, and Degraded with some. The operator leaves a paused object's pods alone.
  - &workload
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    failed: >-
      !spec.?paused.orValue(false)
      && status.conditions.exists(c, c.type in ['Available', 'Reconciled'] && c.status == 'False')
    current: >-
      spec.?paused.orValue(false)
      ? status.?conditions.orValue([]).all(c, c.type != 'Available' || c.status == 'True')
      : status.conditions.exists(c, c.type == 'Available' && c.status == 'True')
        && status.conditions.all(c, c.type != 'Reconciled' || c.status == 'True')
  - {<<: *workload, kind: PrometheusAgent}
  - {<<: *workload, kind: Alertmanager}
  - {<<: *workload, kind: ThanosRuler}

  # These get a status only behind a feature gate, and only from a workload that selects them.
  - &configuration
    apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    failed: status.bindings.exists(b, b.conditions.exists(c, c.type == 'Accepted' && c.status == 'False'))
    current: "true"
  - {<<: *configuration, kind: PodMonitor}
  - {<<: *configuration, kind: Probe}
  - {<<: *configuration, kind: PrometheusRule}
  - {<<: *configuration, kind: ScrapeConfig}
  - {<<: *configuration, kind: AlertmanagerConfig}
