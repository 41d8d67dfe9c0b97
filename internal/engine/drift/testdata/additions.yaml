# Fields outside the manifest that a person's tool owns.
- about: a variable is one addition
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app}]}
  edit: {containers: [{name: app, env: [{name: DEBUG, value: "1"}]}]}
  by: kubectl-set
  failOn: spec
  want: ["added containers[name=app].env[name=DEBUG]: {name:DEBUG,value:1} by kubectl-set", gated]

- about: strict counts it as drift
  kind: v1 ConfigMap
  edit: {metadata: {labels: {a: a, b: b}}}
  by: k9s
  strict: true
  ignore: metadata.labels.b
  failOn: metadata.labels
  want: ["added metadata.labels.a: a by k9s", gated]

- {about: another tool for people, kind: v1 ConfigMap, edit: {data: {a: a}}, by: portal, humanManagers: [portal], want: ["added data.a: a by portal"]}

- about: bookkeeping
  kind: v1 ConfigMap
  edit: {metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}", kubernetes.io/change-cause: edit}}}
  by: kubectl-client-side-apply

- about: requests that follow from limits
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 100m}}}]}
  edit: {containers: [{name: app, resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 100m, memory: 1Gi, ephemeral-storage: 1Gi}}}]}
  by: kubectl-create
  want: ["added containers[name=app].resources.requests.ephemeral-storage: 1Gi by kubectl-create"]

- about: a Job without labels takes its template's
  kind: batch/v1 Job
  state: {spec: {template: {metadata: {labels: {app: a}}}}}
  edit: {metadata: {labels: {app: a, job-name: x, mine: m}}}
  by: kubectl-create
  want: ["added metadata.labels.mine: m by kubectl-create"]

- about: so does a ReplicationController
  kind: v1 ReplicationController
  state: {spec: {template: {metadata: {labels: {app: a}}}}}
  edit: {metadata: {labels: {app: a}}}
  by: kubectl-create

- about: a Job with labels does not
  kind: batch/v1 Job
  state: {metadata: {labels: {own: o}}, spec: {template: {metadata: {labels: {app: a}}}}}
  edit: {metadata: {labels: {app: a}}}
  by: kubectl-label
  want: ["added metadata.labels.app: a by kubectl-label"]

- {about: a browser, kind: v1 ConfigMap, edit: {data: {a: a}}, by: Mozilla, want: ["added data.a: a by Mozilla"]}

- about: how an object may be deleted
  kind: v1 ConfigMap
  edit: {metadata: {finalizers: [example.com/wait], ownerReferences: [{uid: u, kind: Pod, name: p}], annotations: {helm.sh/resource-policy: keep}}}
  by: kubectl-edit

- about: a pause, but not a restart
  kind: apps/v1 Deployment
  at: spec
  state: {template: {metadata: {labels: {a: a}}}}
  edit: {paused: true, template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}
  by: kubectl-rollout
  want: ["added paused: true by kubectl-rollout"]
