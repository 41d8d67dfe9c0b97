apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: shop, namespace: apps}
spec:
  package: oci://registry.example.com/team/shop
  secretRef: {name: login}
  verify: {secretRef: {name: keys}}
  adopt: true
  test: true
  retries: 0
  patches:
    - patch: "metadata: {labels: {team: blue}}"
      target: {group: apps, version: v1, kind: Deployment, namespace: apps, name: shop, labelSelector: a=b, annotationSelector: c=d}
status:
  revision: 2
  observedGeneration: 3
  source: {address: "oci://registry.example.com/team/shop:1.1.0", digest: "sha256:0a1b", signer: "cosign key sha256:2c3d"}
  failures: 1
  failedInput: 4e5f0
