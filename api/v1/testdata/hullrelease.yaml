# A stored hull.dev/v1 object with every field. It must decode whole in every later release: add to it, and change nothing.
apiVersion: hull.dev/v1
kind: HullRelease
metadata:
  name: web
  namespace: apps
  uid: 6f0f3a52-0c1b-4c0e-9d55-2b7f1f6e8a10
  resourceVersion: "812"
  generation: 3
  creationTimestamp: "2026-12-01T09:00:00Z"
  finalizers: [hull.dev/release]
spec:
  package: shop/web
  releaseName: storefront
  version: ^1.2
  profile: south
  values:
    replicas: 3
    id: 9007199254740993
    image: {tag: "1.28"}
    hosts: [a.example, b.example]
  valuesFrom:
    - {kind: ConfigMap, name: base}
    - {kind: Secret, name: site, key: site.yaml, optional: true}
  timeout: 90s
  suspend: true
  dependsOn:
    - name: db
  drift:
    mode: correct
    ignore: ["Deployment/storefront:spec.replicas"]
  deletionPolicy: Keep
  serviceAccountName: deployer
status:
  phase: Deployed
  message: ok
  revision: 2
  lastTransition: "2026-12-01T09:05:00Z"
  observedGeneration: 2
  observedInput: 5d41402abc4b2a76b9719d91
  conditions:
    - {type: Ready, status: "True", reason: Deployed, message: ok, observedGeneration: 2, lastTransitionTime: "2026-12-01T09:05:00Z"}
    - {type: Stalled, status: "False", reason: Deployed, message: ok, observedGeneration: 2, lastTransitionTime: "2026-12-01T09:00:00Z"}
    - {type: Reconciling, status: "False", reason: Suspended, message: spec.suspend is set, observedGeneration: 3, lastTransitionTime: "2026-12-01T09:05:00Z"}
    - {type: Drifted, status: "True", reason: DriftDetected, message: "ConfigMap/storefront: data.level", observedGeneration: 2, lastTransitionTime: "2026-12-01T10:00:00Z"}
