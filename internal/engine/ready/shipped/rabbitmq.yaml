# https://github.com/rabbitmq/cluster-operator/tree/06cda8e8e1a9/internal/status
# https://github.com/rabbitmq/messaging-topology-operator/blob/e736e2df95cd/api/v1beta1/conditions.go
health:
  # AllReplicasReady is false in a cluster that has been scaled to zero on purpose.
  - apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    failed: >-
      metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') != 'true'
      && status.conditions.exists(c, c.type == 'ReconcileSuccess' && c.status == 'False')
    current: >-
      status.conditions.all(c, c.type != 'ReconcileSuccess' || c.status == 'True')
      && (status.conditions.exists(c, c.type == 'AllReplicasReady' && c.reason == 'ScaledToZero')
        || (status.conditions.exists(c, c.type == 'AllReplicasReady' && c.status == 'True')
          && status.conditions.all(c, c.type != 'ClusterAvailable' || c.status == 'True')))

  - &topology
    apiVersion: rabbitmq.com/v1beta1
    kind: Queue
    failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
    current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  - {<<: *topology, kind: Binding}
  - {<<: *topology, kind: Exchange}
  - {<<: *topology, kind: Federation}
  - {<<: *topology, kind: OperatorPolicy}
  - {<<: *topology, kind: Permission}
  - {<<: *topology, kind: Policy}
  - {<<: *topology, kind: SchemaReplication}
  - {<<: *topology, kind: Shovel}
  - {<<: *topology, kind: SuperStream}
  - {<<: *topology, kind: TopicPermission}
  - {<<: *topology, kind: User}
  - {<<: *topology, kind: Vhost}
