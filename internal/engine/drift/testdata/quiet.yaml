# What is not drift. story_test.go explains the fields.
- about: status, the server's metadata and defaults
  kind: apps/v1 Deployment
  state: {metadata: {creationTimestamp: null}, spec: {strategy: {}}, status: {replicas: 0}}
  server:
    metadata: {creationTimestamp: "2026-01-01T00:00:00Z", generation: 1}
    spec: {replicas: 1, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}
  edit: {status: {replicas: 1}}
  by: kubectl-patch

- about: defaults inside an atomic list
  kind: networking.k8s.io/v1 NetworkPolicy
  state: {spec: {ingress: [{ports: [{port: 80}]}]}}
  server: {spec: {ingress: [{ports: [{port: 80, protocol: TCP}]}], policyTypes: [Ingress]}}

- about: the API groups of subjects
  kind: rbac.authorization.k8s.io/v1 RoleBinding
  state: {roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: u}, {kind: ServiceAccount, name: s, apiGroup: ""}]}
  server:
    roleRef: {apiGroup: rbac.authorization.k8s.io}
    subjects: [{kind: User, name: u, apiGroup: rbac.authorization.k8s.io}, {kind: ServiceAccount, name: s}]

- about: a StatefulSet's claim templates
  kind: apps/v1 StatefulSet
  at: spec
  state: {volumeClaimTemplates: [{metadata: {name: d, labels: {}, annotations: null}, spec: {resources: {requests: {storage: 1024Mi}}}}]}
  server:
    volumeClaimTemplates:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: d, creationTimestamp: null}
        spec: {volumeMode: Filesystem, resources: {requests: {storage: 1Gi}}}
        status: {phase: Pending}

- about: a LimitRange's maps are completed entry by entry
  kind: v1 LimitRange
  at: spec
  state: {limits: [{type: Container, max: {memory: 1024Mi}, default: {cpu: 0.5}, defaultRequest: {cpu: 0.1}}]}
  server: {limits: [{type: Container, max: {memory: 1Gi}, default: {cpu: 500m, memory: 1Gi}, defaultRequest: {cpu: 100m, memory: 1Gi}}]}

- about: a CRD default that arrives later, inside an atomic list
  kind: example.com/v1 Widget
  at: spec
  schema: {type: object, properties: {parts: {type: array, items: {type: object, properties: {id: {type: string}, size: {type: integer, default: 3}}}}}}
  state: {parts: [{id: a}]}
  edit: {parts: [{id: a, size: 3}]}

- about: a field that the schema prunes
  kind: example.com/v1 Widget
  at: spec
  schema: {type: object, properties: {size: {type: integer}}}
  state: {size: 1, colour: red}
  server: {colour: null}

- about: the tolerations that admission gives every Pod
  kind: v1 Pod
  at: spec
  state: {tolerations: [{key: spot}]}
  server:
    tolerations:
      - {key: spot}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}

- about: a webhook's rewrite looks like an edit only without an accepted form
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, image: web, args: [a]}]}
  server: {containers: [{name: app, image: mirror/web, args: [a, b]}]}
  inferred: ["drift containers[name=app].args.1: - | b", "drift containers[name=app].image: web | mirror/web"]

- about: a sidecar, a variable and a label from others
  kind: apps/v1 Deployment
  at: spec.template
  state: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, env: [{name: A, value: a}]}]}}
  edit:
    metadata: {labels: {mesh: "on"}}
    spec: {containers: [{name: proxy}, {name: app, env: [{name: B, value: b}, {name: A, value: a}]}]}
  by: injector

- about: a map key and an item of a set from others
  kind: v1 ConfigMap
  state: {metadata: {finalizers: [a, b]}, data: {a: a}}
  edit: {metadata: {finalizers: [c, b, a]}, data: {b: b}}
  by: operator

- about: what the cluster assigns to a Service
  kind: v1 Service
  at: spec
  state: {clusterIP: "", ports: [{port: 80, nodePort: 0, targetPort: 0, protocol: ""}]}
  server: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ports: [{port: 80, nodePort: 30001, targetPort: 80, protocol: TCP}]}
  edit: {clusterIP: 10.0.0.2, clusterIPs: [10.0.0.2]}

- about: respelled quantities
  kind: v1 ResourceQuota
  at: spec.hard
  state: {cpu: 0.5, memory: 1024Mi, pods: 10, limits.cpu: "0.0001", services: null}
  server: {cpu: 500m, memory: 1Gi, pods: "10", limits.cpu: 1m, services: "0"}

- about: stringData and wrapped base64
  kind: v1 Secret
  state: {stringData: {a: hello}, data: {a: b2xk, b: "aGVs\nbG8=\n"}}
  server: {stringData: null, data: {a: aGVsbG8=, b: aGVsbG8=}, type: Opaque}

- about: respelled numbers, without a schema
  kind: example.com/v1 Widget
  state: {spec: {ratio: 1.0, list: [1e3]}}
  server: {spec: {ratio: 1, list: [1000]}}

- about: empty values that the server drops or fills
  kind: apps/v1 Deployment
  at: spec.template
  state:
    metadata: {annotations: {}, labels: null}
    spec:
      hostPID: false
      tolerations: []
      nodeSelector: {}
      affinity: null
      dnsPolicy: ""
      containers: [{name: app, image: "web:1", imagePullPolicy: "", args: [], env: [{name: A, value: ""}], resources: {limits: {}}, readinessProbe: {periodSeconds: 0}}]
  server:
    metadata: {annotations: null, labels: null}
    spec:
      hostPID: null
      tolerations: null
      nodeSelector: null
      affinity: null
      dnsPolicy: ClusterFirst
      containers: [{name: app, image: "web:1", imagePullPolicy: IfNotPresent, env: [{name: A}], resources: {}, readinessProbe: {periodSeconds: 10}}]

- about: the order of keyed lists
  kind: v1 Service
  at: spec
  state: {ports: [{port: 53}, {port: 53, protocol: UDP}]}
  edit: {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}

- about: an order of env that resolves the same
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, env: [{name: A}, {name: B, value: $(A)}, {name: C, value: $$(A)}]}]}
  edit: {containers: [{name: app, env: [{name: C, value: $$(A)}, {name: A}, {name: B, value: $(A)}]}]}

- about: the shadowed one of two variables
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, env: [{name: A, value: a}, {name: A, value: b}]}]}
  edit: {containers: [{name: app, env: [{name: A, value: c}, {name: A, value: b}]}]}

- {about: autoscaled replicas, kind: apps/v1 Deployment, autoscaled: true, state: {spec: {replicas: 2}}, edit: {spec: {replicas: 7}}, by: kubectl}
- {about: scaled to zero by a program, kind: apps/v1 Deployment, autoscaled: true, state: {spec: {replicas: 2}}, edit: {spec: {replicas: 0}}, by: keda}

- about: the rules of an aggregated ClusterRole
  kind: rbac.authorization.k8s.io/v1 ClusterRole
  state: {aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}, rules: []}
  server: {rules: null}
  edit: {rules: [{verbs: [get]}]}

- about: an injected caBundle
  kind: admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration
  state: {webhooks: [{name: a, clientConfig: {caBundle: ""}}, {name: b, clientConfig: {caBundle: Cg==}}]}
  edit: {webhooks: [{name: a, clientConfig: {caBundle: Y2E=}}, {name: b, clientConfig: {caBundle: Y2E=}}]}

- about: a rollout restart
  kind: apps/v1 Deployment
  at: spec.template.metadata.annotations
  state: {kubectl.kubernetes.io/restartedAt: then}
  edit: {kubectl.kubernetes.io/restartedAt: now}
  by: kubectl-rollout

- {about: recreated the same, kind: v1 ConfigMap, state: {data: {a: a}}, edit: {metadata: {uid: uid-2}}}

- about: ownership marks that were lost
  kind: v1 ConfigMap
  tool: helm
  state: {metadata: {labels: {app.kubernetes.io/managed-by: Helm, managedBy: hull}}}
  edit: {metadata: {labels: null}}
