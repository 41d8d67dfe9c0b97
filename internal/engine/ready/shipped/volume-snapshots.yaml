# https://github.com/kubernetes-csi/external-snapshotter/tree/afb2f0d85e00/client/apis
health:
  # The controller tries again after an error, and clears it when it succeeds.
  - &snapshot
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    failed: has(status.error) && !status.?readyToUse.orValue(false)
    current: status.readyToUse == true
  - {<<: *snapshot, kind: VolumeSnapshotContent}
  - {<<: *snapshot, apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshot}
  - {<<: *snapshot, apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshotContent}
