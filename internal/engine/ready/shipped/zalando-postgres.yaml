# https://github.com/zalando/postgres-operator/blob/a7aaad0a0b95/pkg/apis/acid.zalan.do/v1/const.go
health:
  - apiVersion: acid.zalan.do/v1
    kind: postgresql
    failed: status.PostgresClusterStatus in ['CreateFailed', 'UpdateFailed', 'SyncFailed', 'Invalid']
    current: status.PostgresClusterStatus == 'Running'
