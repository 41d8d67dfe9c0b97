# In https://github.com/strimzi/strimzi-kafka-operator/tree/8541da1e336b, see StatusUtils.java, BatchingTopicController.java
# and KafkaRebalanceState.java. A KafkaNodePool has no condition that says whether it is ready, and so has no rule.
health:
  # A new Kafka is NotReady with the reason Creating. The topic operator writes a false Ready in place of NotReady.
  - &reconciled
    apiVersion: kafka.strimzi.io/v1
    kind: Kafka
    failed: >-
      metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') != 'true'
      && status.conditions.exists(c,
        (c.type == 'NotReady' && c.status == 'True' && c.?reason.orValue('') != 'Creating') || (c.type == 'Ready' && c.status == 'False'))
    current: status.conditions.exists(c, c.type in ['Ready', 'ReconciliationPaused', 'Unmanaged'] && c.status == 'True')
  - {<<: *reconciled, kind: KafkaBridge}
  - {<<: *reconciled, kind: KafkaConnect}
  - {<<: *reconciled, kind: KafkaConnector}
  - {<<: *reconciled, kind: KafkaMirrorMaker2}
  - {<<: *reconciled, kind: KafkaTopic}
  - {<<: *reconciled, kind: KafkaUser}

  # A proposal waits for someone to approve it, and a template is never run.
  - <<: *reconciled
    kind: KafkaRebalance
    current: >-
      metadata.annotations['strimzi.io/rebalance-template'] == 'true'
      || status.conditions.exists(c, c.type in ['Ready', 'ProposalReady', 'Stopped', 'ReconciliationPaused'] && c.status == 'True')
