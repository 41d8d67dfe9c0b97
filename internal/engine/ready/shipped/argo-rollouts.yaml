# https://github.com/argoproj/argo-rollouts/tree/9f8d111d8f8e/pkg/apis/rollouts/v1alpha1
# https://github.com/argoproj/argo-rollouts/blob/9f8d111d8f8e/utils/rollout/rolloututil.go
health:
  # The phase is out of date while the Deployment that workloadRef names has changed, or a pause has just been lifted.
  # Before 1.0 there is no phase, and the pods are counted. So they are for a paused Rollout, which is ready if it has nothing to roll out.
  - apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    inProgress: >-
      metadata.annotations['rollout.argoproj.io/workload-generation'] != status.workloadObservedGeneration
      || (status.controllerPause && size(status.?pauseConditions.orValue([])) == 0 && status.?phase.orValue('') != 'Degraded')
    failed: >-
      has(status.phase) ? status.phase == 'Degraded'
      : status.conditions.exists(c, c.type == 'InvalidSpec' || c.reason in ['RolloutAborted', 'ProgressDeadlineExceeded'])
    current: >-
      status.?phase.orValue('Paused') != 'Paused' ? status.phase == 'Healthy'
      : status.?stableRS.orValue(status.currentPodHash) == status.currentPodHash
        && [status.?replicas, status.?updatedReplicas, status.?availableReplicas].all(n, n.orValue(0) == spec.?replicas.orValue(1))

  # An inconclusive run waits for someone to decide.
  - &analysis
    apiVersion: argoproj.io/v1alpha1
    kind: AnalysisRun
    failed: status.phase in ['Failed', 'Error']
    current: status.phase == 'Successful'
  - {<<: *analysis, kind: Experiment}
