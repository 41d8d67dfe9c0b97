# Objects that leave out, or set to zero, all that the server has a default for.
apiVersion: apps/v1
kind: Deployment
metadata: {name: everything}
spec:
  selector: &selector {matchLabels: {app: a}}
  template:
    metadata: &labelled {labels: {app: a}}
    spec:
      serviceAccountName: robot
      initContainers:
        - {name: untagged, image: "localhost:5000/app"}
        - {name: latest, image: "app:latest"}
        - {name: pinned, image: "app@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
        - {name: both, image: "app:latest@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
      containers:
        - name: app
          image: app:1
          ports: [{containerPort: 80}]
          resources: {limits: {cpu: "1"}}
          env:
            - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: C, valueFrom: {secretKeyRef: {name: s, key: k}}}
          envFrom: [{configMapRef: {name: c}}]
          livenessProbe: {httpGet: {port: 80}}
          readinessProbe: {grpc: {port: 80}}
          startupProbe: {tcpSocket: {port: 80}}
          lifecycle: {preStop: {httpGet: {port: 80}}, postStart: {sleep: {seconds: 1}}}
      volumes:
        - {name: bare}
        - {name: config, configMap: {name: c}}
        - {name: secret, secret: {secretName: s}}
        - {name: host, hostPath: {path: /tmp}}
        - name: downward
          downwardAPI: &downward
            items:
              - {path: a, fieldRef: {fieldPath: metadata.name}}
              - {path: b, resourceFieldRef: {containerName: app, resource: limits.cpu}}
        - {name: projected, projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: *downward}]}}
        - {name: nothing, projected: {}}
        - {name: ephemeral, ephemeral: {volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
        - {name: iscsi, iscsi: {targetPortal: "127.0.0.1", iqn: "iqn.2001-04.com.example:a", lun: 1}}
        - {name: rbd, rbd: {monitors: [m], image: i}}
        - {name: azure, azureDisk: {diskName: d, diskURI: "https://example.com/d.vhd"}}
        - {name: scaleio, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: zeros, creationTimestamp: null, annotations: {}}
spec:
  paused: false
  minReadySeconds: 0
  strategy: {type: "", rollingUpdate: {maxSurge: 3}}
  selector: *selector
  template:
    metadata: *labelled
    spec:
      dnsPolicy: ""
      hostPID: false
      tolerations: []
      automountServiceAccountToken: false
      containers:
        - name: app
          image: app:1
          imagePullPolicy: ""
          securityContext: {allowPrivilegeEscalation: false, runAsUser: 0, capabilities: {}}
          livenessProbe: {httpGet: {port: 80, path: ""}, timeoutSeconds: 0, initialDelaySeconds: 0}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a}
spec:
  selector: *selector
  template: &template {metadata: *labelled, spec: {containers: &containers [{name: app, image: "app:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: *selector, template: *template}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a}, spec: {selector: *selector, template: *template}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: a, labels: {a: b}}, spec: {template: *template}}
---
{apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: *template}
---
apiVersion: batch/v1
kind: Job
metadata: {name: plain}
spec: &job
  template: &once {spec: {restartPolicy: Never, containers: *containers}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 2
  backoffLimitPerIndex: 1
  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
  template: *once
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: "@yearly", jobTemplate: {spec: *job}}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  hostNetwork: true
  containers: [{name: app, image: "app:1", ports: [{containerPort: 80}], resources: {limits: {cpu: "1"}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: old}, spec: &scaled {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: plain}, spec: {<<: *scaled, behavior: {}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: slow}, spec: {<<: *scaled, behavior: {scaleDown: {stabilizationWindowSeconds: 9}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 0, selector: {}}}
---
{apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {ports: &ports [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: zeros}, spec: {type: NodePort, clusterIP: "", sessionAffinity: "", ports: [{port: 80, targetPort: 0, nodePort: 0}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: balanced}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP, ports: *ports}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: a}}}
---
{apiVersion: v1, kind: Service, metadata: {name: manual}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: example.com}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: unused}, subsets: [{addresses: [{ip: 192.0.2.1}], ports: *ports}]}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}], ports: *ports}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: in}, spec: {ingress: [{ports: *ports}, {}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: out}, spec: {egress: [{to: [{namespaceSelector: {}}]}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a}, spec: {controller: example.com/a, parameters: {kind: K, name: a}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {empty: ""}, immutable: false}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {<<: *claim, dataSource: {kind: PersistentVolumeClaim, name: b}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {accessModes: [ReadOnlyMany], capacity: {storage: 1Gi}, hostPath: {path: /tmp}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: example.com/a}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: a}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: a}, driverName: a, parameters: {a: b}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: a}, spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}, {name: b, firstAvailable: [{name: a, deviceClassName: a}]}]}}}}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, globalDefault: false}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: "2"}, min: {cpu: "1", memory: 1Mi}}, {type: Pod, max: {cpu: "4"}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, aggregationRule: {clusterRoleSelectors: [*selector]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a}
roleRef: {kind: Role, name: a}
subjects: [{kind: User, name: a}, {kind: Group, name: a, apiGroup: ""}, {kind: ServiceAccount, name: a, apiGroup: ""}]
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: a}, spec: {priorityLevelConfiguration: {name: a}}}
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: a}, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: a}
webhooks: &webhooks
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: &client {service: {name: none, namespace: none}}
    rules: &rules [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nones]}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}, webhooks: *webhooks}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}, spec: {matchConstraints: {resourceRules: *rules}, validations: [{expression: "true"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: a}, spec: {policyName: a, validationActions: [Warn], matchResources: {}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cogs.example.com}
spec:
  group: example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Cog, plural: cogs, shortNames: []}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: *client}}
  versions:
    - name: v1
      storage: true
      deprecated: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            list: {type: array, minItems: 0, items: {type: object, required: [], nullable: false}}
            map: {type: object, additionalProperties: {type: integer, minimum: 0, default: 0, description: ""}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.none.example.com}, spec: {<<: *client, group: none.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: false}}
