# https://github.com/external-secrets/external-secrets/tree/cc5bfbc2234a/apis/externalsecrets
health:
  - &synced
    apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
    current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  - {<<: *synced, kind: SecretStore}
  - {<<: *synced, kind: ClusterSecretStore}
  - {<<: *synced, kind: PushSecret}
  - {<<: *synced, kind: ClusterPushSecret}
  - <<: *synced
    kind: ClusterExternalSecret
    failed: size(status.failedNamespaces) > 0 || status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
