# https://github.com/kedacore/keda/blob/8b4f083ca8c8/apis/keda/v1alpha1/condition_types.go
health:
  # Active only says whether there is work now. Fallback means that a trigger keeps failing, and a fixed count of replicas is in use.
  - &scaled
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    failed: >-
      !status.conditions.exists(c, c.type == 'Paused' && c.status == 'True')
      && status.conditions.exists(c,
        (c.type == 'Ready' && (c.status == 'False' || c.reason == 'PartialTriggerError')) || (c.type == 'Fallback' && c.status == 'True'))
    current: >-
      status.conditions.exists(c, c.type in ['Ready', 'Paused'] && c.status == 'True')
      && !status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
  - {<<: *scaled, kind: ScaledJob}
