# https://github.com/rook/rook/blob/d0c3b9ce6d64/pkg/apis/ceph.rook.io/v1/types.go
# https://github.com/rook/rook/blob/d0c3b9ce6d64/pkg/operator/k8sutil/status.go
health:
  # The phase is the operator's view, and ceph.health is Ceph's own. HEALTH_WARN counts as in progress. An external cluster is Connected.
  - apiVersion: ceph.rook.io/v1
    kind: CephCluster
    failed: status.phase == 'Failure' || status.state == 'Error' || status.ceph.health == 'HEALTH_ERR'
    current: >-
      (has(status.phase) ? status.phase in ['Ready', 'Connected'] : status.state in ['Created', 'Connected'])
      && status.?ceph.?health.orValue('HEALTH_OK') == 'HEALTH_OK'

  - &phased
    apiVersion: ceph.rook.io/v1
    kind: CephBlockPool
    failed: status.phase in ['Failure', 'Failed', 'ReconcileFailed']
    current: status.phase in ['Ready', 'Connected']
  - {<<: *phased, kind: CephBlockPoolRadosNamespace}
  - {<<: *phased, kind: CephBucketTopic}
  - {<<: *phased, kind: CephClient}
  - {<<: *phased, kind: CephFilesystem}
  - {<<: *phased, kind: CephFilesystemMirror}
  - {<<: *phased, kind: CephFilesystemSubVolumeGroup}
  - {<<: *phased, kind: CephNFS}
  - {<<: *phased, kind: CephNVMeOFGateway}
  - {<<: *phased, kind: CephObjectRealm}
  - {<<: *phased, kind: CephObjectStore}
  - {<<: *phased, kind: CephObjectStoreAccount}
  - {<<: *phased, kind: CephObjectStoreUser}
  - {<<: *phased, kind: CephObjectZone}
  - {<<: *phased, kind: CephObjectZoneGroup}
  - {<<: *phased, kind: CephRBDMirror}
