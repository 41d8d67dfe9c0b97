# https://github.com/fluxcd/pkg/blob/e2cfd1a2d181/apis/meta/conditions.go
health:
  # Ready is Unknown during an attempt, and False after one that has failed or while a dependency is not ready.
  # Nothing will happen to a suspended object, so it is ready unless its last attempt has failed.
  - &reconciled
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    failed: >-
      !spec.?suspend.orValue(false)
      && status.conditions.exists(c,
        (c.type == 'Stalled' && c.status == 'True')
        || (c.type == 'Ready' && c.status == 'False' && !(c.?reason.orValue('') in ['DependencyNotReady', 'Progressing'])))
    current: >-
      spec.?suspend.orValue(false)
      ? !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
      : status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
        && !status.conditions.exists(c, c.type == 'Reconciling' && c.status == 'True')
  - {<<: *reconciled, apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}
  - {<<: *reconciled, apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket}
  - {<<: *reconciled, apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository}
  - {<<: *reconciled, apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart}
  - {<<: *reconciled, apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository}
  - {<<: *reconciled, apiVersion: image.toolkit.fluxcd.io/v1, kind: ImagePolicy}
  - {<<: *reconciled, apiVersion: image.toolkit.fluxcd.io/v1, kind: ImageRepository}
  - {<<: *reconciled, apiVersion: image.toolkit.fluxcd.io/v1, kind: ImageUpdateAutomation}
  - {<<: *reconciled, apiVersion: notification.toolkit.fluxcd.io/v1, kind: Receiver}

  # One of the type oci only holds an address, and gets no conditions. See migrationToStatic in
  # https://github.com/fluxcd/source-controller/blob/39b711b111fa/internal/controller/helmrepository_controller.go
  - <<: *reconciled
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmRepository
    current: >-
      spec.?suspend.orValue(false) || spec.?type.orValue('') == 'oci'
      ? !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
      : status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
        && !status.conditions.exists(c, c.type == 'Reconciling' && c.status == 'True')

  # These have had no status since v1beta3: https://github.com/fluxcd/notification-controller/tree/2e46958a67f3/api/v1beta3
  - &static
    <<: *reconciled
    apiVersion: notification.toolkit.fluxcd.io/v1beta3
    kind: Alert
    current: "!status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status != 'True')"
  - {<<: *static, kind: Provider}
