# https://github.com/cloudnative-pg/cloudnative-pg/tree/a95a534dbe08/api/v1
health:
  # The phases are sentences. Those under failed do not pass without someone's help. A hibernated cluster has no pods on purpose.
  - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    failed: >-
      metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') != 'disabled'
      && metadata.?annotations[?'cnpg.io/hibernation'].orValue('') != 'on'
      && (status.phase.startsWith('Cluster cannot ') || status.phase in [
        'Cluster has incomplete or invalid image catalog', 'Cluster is unrecoverable and needs manual intervention',
        'Unable to create required cluster objects', 'Invalid cluster definition'])
    current: >-
      status.conditions.exists(c, c.type == 'cnpg.io/hibernation' && c.status == 'True')
      || (status.phase == 'Cluster in healthy state' && status.?conditions.orValue([]).all(c, c.type != 'Ready' || c.status == 'True'))

  - apiVersion: postgresql.cnpg.io/v1
    kind: Backup
    failed: status.phase in ['failed', 'walArchivingFailing', 'invalid backup definition']
    current: status.phase == 'completed'

  # Older operators write no phase.
  - apiVersion: postgresql.cnpg.io/v1
    kind: Pooler
    failed: status.phase == 'failed'
    current: status.?phase.orValue('active') in ['active', 'paused']

  - &declared
    apiVersion: postgresql.cnpg.io/v1
    kind: Database
    failed: status.applied == false
    current: status.applied == true
  - {<<: *declared, kind: DatabaseRole}
  - {<<: *declared, kind: Publication}
  - {<<: *declared, kind: Subscription}
