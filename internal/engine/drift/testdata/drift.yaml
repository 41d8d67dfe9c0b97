# What is drift. A finding reads: path: state | running.
- about: a changed field names its author, and a removed one nobody
  kind: v1 ConfigMap
  state: {data: {a: a, b: b, c: ""}}
  edit: {data: {a: z, b: null, c: null}}
  by: operator
  want: ["drift data.a: a | z by operator", "drift data.b: b | -", "drift data.c:  | -"]

- about: under the installer's own field manager
  kind: v1 ConfigMap
  state: {data: {a: a}}
  edit: {data: {a: z}}
  by: hull
  want: ["drift data.a: a | z"]

- about: the last label goes with its map
  kind: v1 ConfigMap
  state: {metadata: {labels: {example.com/a: a}}}
  edit: {metadata: {labels: null}}
  want: ["drift metadata.labels.example.com/a: a | -"]

- about: a dropped zero is turned on, and a kept one is removed
  kind: v1 Pod
  at: spec
  state: {hostPID: false, automountServiceAccountToken: false}
  server: {hostPID: null}
  edit: {hostPID: true, automountServiceAccountToken: null}
  want: ["drift automountServiceAccountToken: false | -", "drift hostPID: false | true"]

- {about: scaled up from zero, kind: apps/v1 Deployment, state: {spec: {replicas: 0}}, edit: {spec: {replicas: 1}}, want: ["drift spec.replicas: 0 | 1"]}

- about: a person scales an autoscaled workload to zero
  kind: apps/v1 Deployment
  autoscaled: true
  state: {spec: {replicas: 2}}
  edit: {spec: {replicas: 0}}
  by: kubectl
  want: ["drift spec.replicas: 2 | 0 by kubectl"]

- about: additions to atomic values that were set empty
  kind: apps/v1 Deployment
  at: spec.template.spec
  state: {tolerations: [], nodeSelector: {}, containers: [{name: app, args: []}]}
  server: {tolerations: null, nodeSelector: null, containers: [{name: app}]}
  edit: {tolerations: [{key: k}], nodeSelector: {disk: ssd}, containers: [{name: app, args: [-v]}]}
  want: ["drift containers[name=app].args.0: - | -v", "drift nodeSelector.disk: - | ssd", "drift tolerations.0: - | {key:k}"]

- about: a verb is added
  kind: rbac.authorization.k8s.io/v1 ClusterRole
  state: {rules: [{verbs: [get, list]}]}
  edit: {rules: [{verbs: [delete, get, list]}]}
  by: kubectl-edit
  want: ["drift rules.0.verbs.0: - | delete by kubectl-edit"]

- about: a subject is put before one with a default
  kind: rbac.authorization.k8s.io/v1 RoleBinding
  state: {subjects: [{kind: User, name: u}]}
  server: {subjects: [{kind: User, name: u, apiGroup: rbac.authorization.k8s.io}]}
  edit: {subjects: [{kind: ServiceAccount, name: s}, {kind: User, name: u, apiGroup: rbac.authorization.k8s.io}]}
  want: ["drift subjects.0: - | {kind:ServiceAccount,name:s}"]

- {about: a selector gains a key, kind: v1 Service, state: {spec: {selector: {a: a}}}, edit: {spec: {selector: {b: b}}}, want: ["drift spec.selector.b: - | b"]}

- about: an empty selector is narrowed, and a rule is opened to every namespace
  kind: networking.k8s.io/v1 NetworkPolicy
  at: spec
  state: {podSelector: {}, ingress: [{from: [{podSelector: {}}]}]}
  edit: {podSelector: {matchLabels: {a: a}}, ingress: [{from: [{podSelector: {}, namespaceSelector: {}}]}]}
  want: ["drift ingress.0.from.0.namespaceSelector: - | {}", "drift podSelector.matchLabels: - | {a:a}"]

- about: a LimitRange entry that is no default
  kind: v1 LimitRange
  at: spec
  state: {limits: [{type: Container, max: {memory: 1Gi}, default: {cpu: "1"}}]}
  server: {limits: [{type: Container, max: {memory: 1Gi}, default: {cpu: "1", memory: 1Gi}, defaultRequest: {cpu: "1", memory: 1Gi}}]}
  edit: {limits: [{type: Container, max: {memory: 1Gi}, default: {cpu: "1", memory: 1Mi}, defaultRequest: {cpu: "1", memory: 1Mi}}]}
  want: ["drift limits.0.default.memory: - | 1Mi"]

- about: a default stays behind when its source is edited
  kind: v1 Service
  at: spec
  state: {ports: [{port: 80, targetPort: 0}]}
  server: {ports: [{port: 80, targetPort: 80, protocol: TCP}]}
  edit: {ports: [{port: 81, targetPort: 80, protocol: TCP}]}
  want: ["drift ports.0.port: 80 | 81"]

- about: a map's default is no excuse for one entry
  kind: example.com/v1 Widget
  at: spec
  schema: {type: object, x-kubernetes-map-type: atomic, properties: {tags: {type: object, additionalProperties: {type: string}, default: {a: a}}}}
  state: {tags: {b: b}}
  edit: {tags: {a: a}}
  want: ["drift tags.a: - | a"]

- about: an edit to what admission rewrote
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, image: web}]}
  server: {containers: [{name: app, image: mirror/web}]}
  edit: {containers: [{name: app, image: other}]}
  want: ["drift containers[name=app].image: web | other"]

- {about: strings that look like quantities, kind: v1 ConfigMap, state: {data: {a: 1024Mi}}, edit: {data: {a: 1Gi}}, want: ["drift data.a: 1024Mi | 1Gi"]}
- {about: a quantity keeps the manifest's spelling, kind: v1 ResourceQuota, at: spec.hard, state: {cpu: 0.5}, server: {cpu: 500m}, edit: {cpu: 501m}, want: ["drift cpu: 0.5 | 501m"]}

- about: integers beyond 2^53
  kind: example.com/v1 Widget
  state: {spec: {id: 9007199254740992}}
  edit: {spec: {id: 9007199254740993}}
  want: ["drift spec.id: 9007199254740992 | 9007199254740993"]

- about: init containers change places
  kind: v1 Pod
  at: spec
  state: {initContainers: [{name: a}, {name: b}]}
  edit: {initContainers: [{name: injected}, {name: b}, {name: a}]}
  want: ["drift initContainers: [a,b] | [b,a]"]

- about: a variable passes the one it refers to
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, env: [{name: A}, {name: B, value: $(A)}]}]}
  edit: {containers: [{name: app, env: [{name: B, value: $(A)}, {name: A}]}]}
  want: ["drift containers[name=app].env: [A,B] | [B,A]"]

- about: the later of two variables
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, env: [{name: A, value: a}]}]}
  edit: {containers: [{name: app, env: [{name: A, value: a}, {name: A, value: b}]}]}
  want: ["drift containers[name=app].env[name=A].value: a | b"]

- about: ports pair by name, and keep the state's index
  kind: v1 Service
  at: spec
  state: {ports: [{name: a, port: 1}, {name: b, port: 2}]}
  edit: {ports: [{name: b, port: 20}, {name: a, port: 1, protocol: UDP}, {name: c, port: 3}]}
  want: ["drift ports.0.protocol: - | UDP", "drift ports.1.port: 2 | 20"]

- about: the only leftover port
  kind: v1 Service
  state: {spec: {ports: [{port: 8080}]}}
  edit: {spec: {ports: [{port: 9090}]}}
  by: kubectl-edit
  want: ["drift spec.ports.0.port: 8080 | 9090 by kubectl-edit"]

- about: a protocol that the manifest leaves to its default
  kind: v1 Service
  at: spec
  state: {ports: [{name: a, port: 1}, {name: b, port: 2, protocol: ""}]}
  server: {ports: [{name: a, port: 1, protocol: TCP}, {name: b, port: 2, protocol: TCP}]}
  edit: {ports: [{name: a, port: 1, protocol: UDP}, {name: b, port: 2, protocol: UDP}]}
  by: kubectl-edit
  want: ["drift ports.0.protocol: - | UDP by kubectl-edit", "drift ports.1.protocol:  | UDP by kubectl-edit"]

- about: a renumbered port brings no additions
  kind: v1 Service
  at: spec
  state: {ports: [{port: 80}]}
  server: {ports: [{port: 80, targetPort: 80, protocol: TCP}]}
  edit: {ports: [{port: 81, targetPort: 80, protocol: TCP}]}
  by: kubectl-edit
  want: ["drift ports.0.port: 80 | 81 by kubectl-edit"]

- about: a renamed item was removed, and its successor added
  kind: v1 Pod
  at: spec
  state: {containers: [{name: a}]}
  edit: {containers: [{name: b}]}
  by: kubectl-edit
  want: ["drift containers[name=a]: {name:a} | -", "added containers[name=b]: {name:b} by kubectl-edit"]

- about: a caBundle that the manifest sets
  kind: apiregistration.k8s.io/v1 APIService
  state: {spec: {caBundle: b25l}}
  edit: {spec: {caBundle: dHdv}}
  want: ["drift spec.caBundle: b25l | dHdv"]

- about: a caBundle that is removed
  kind: v1 ConfigMap
  state: {data: {caBundle: one}}
  edit: {data: {caBundle: null}}
  want: ["drift data.caBundle: one | -"]

- {about: being deleted, kind: v1 ConfigMap, edit: {metadata: {deletionTimestamp: now}}, want: ["drift metadata.deletionTimestamp: - | now"]}
