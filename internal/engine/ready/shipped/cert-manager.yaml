# https://github.com/cert-manager/cert-manager/tree/2d0d7f7f7424/pkg/apis/certmanager/v1
health:
  # Ready is also false while the first certificate is being issued. One whose renewal fails stays ready until it expires.
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    failed: >-
      status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
      && !status.conditions.exists(c, c.type == 'Issuing' && c.status == 'True')
    current: &ready status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')

  - apiVersion: cert-manager.io/v1
    kind: CertificateRequest
    failed: >-
      status.conditions.exists(c, c.type in ['InvalidRequest', 'Denied'] && c.status == 'True')
      || status.conditions.exists(c, c.type == 'Ready' && c.reason in ['Failed', 'Denied'])
    current: *ready

  - &issuer
    apiVersion: cert-manager.io/v1
    kind: Issuer
    failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
    current: *ready
  - {<<: *issuer, kind: ClusterIssuer}
