apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: kitchen, namespace: apps}
spec:
  package: kitchen
  health:
    - apiVersion: example.com/v1
      kind: Oven
      inProgress: status.heating
      failed: status.fuse == "blown"
      current: status.degrees >= 200
status:
  revision: 1
  observedGeneration: 1
