health:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    failed: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False')
    current: status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')
