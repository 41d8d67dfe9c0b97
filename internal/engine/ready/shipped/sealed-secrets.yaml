# https://github.com/bitnami-labs/sealed-secrets/blob/86671a8851be/pkg/apis/sealedsecrets/v1alpha1/types.go
health:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    failed: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False')
    current: status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')
