---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hullreleases.hull.dev
spec:
  group: hull.dev
  names:
    kind: HullRelease
    listKind: HullReleaseList
    plural: hullreleases
    singular: hullrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drift
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.conditions[?(@.type=="SourceReady")].message
      name: Source
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: HullRelease is a release that hull's controller installs into
          this object's namespace, and keeps up to date.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says what to install.
            properties:
              adopt:
                description: Adopt takes the release over, if Helm has installed it.
                type: boolean
              deletionPolicy:
                description: DeletionPolicy says whether deleting this object uninstalls
                  the release. The default is Uninstall.
                enum:
                - Uninstall
                - Keep
                type: string
              dependsOn:
                description: DependsOn names HullReleases of this namespace that must
                  be deployed first.
                items:
                  description: Dependency is another HullRelease of the same namespace.
                  properties:
                    name:
                      description: Name is the HullRelease's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              drift:
                description: Drift says what to do about changes to the release's
                  objects.
                properties:
                  ignore:
                    description: Ignore holds path patterns, each optionally behind
                      Kind/name:, whose running values are left alone.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  mode:
                    description: Mode is detect (the default), correct or off.
                    enum:
                    - detect
                    - correct
                    - "off"
                    type: string
                type: object
              health:
                description: Health has rules that say when the objects of a kind
                  are ready, in the form of Flux's healthCheckExprs.
                items:
                  description: |-
                    HealthRule says in CEL when the objects of a kind are ready. The expressions are tried in the
                    order inProgress, failed, current. If none is true, the object is in progress.
                  properties:
                    apiVersion:
                      description: APIVersion names the API group. Its version does
                        not count.
                      maxLength: 320
                      minLength: 1
                      type: string
                    current:
                      description: Current is true of an object that is ready.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    failed:
                      description: Failed is true of an object that has failed.
                      maxLength: 4096
                      type: string
                    inProgress:
                      description: InProgress is true of an object that is on its
                        way.
                      maxLength: 4096
                      type: string
                    kind:
                      description: Kind is left out of a rule for all kinds of the
                        group.
                      maxLength: 63
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              package:
                description: |-
                  Package is a hull package or a Helm chart. It is a path under the controller's package root, or an address that the
                  controller allows: oci://HOST/PATH/NAME, https://HOST/REPOSITORY/NAME, or git::https://HOST/REPOSITORY//FOLDER?ref=REF.
                maxLength: 1024
                minLength: 1
                type: string
              patches:
                description: Patches change the rendered objects, as those of kustomize
                  do.
                items:
                  description: Patch is a change to some of the rendered objects.
                  properties:
                    patch:
                      description: 'Patch is YAML: a strategic merge, or a list of
                        JSON patch operations.'
                      minLength: 1
                      type: string
                    target:
                      description: Target selects the objects. Without it, the patch
                        names its object.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector is a selector for their
                            annotations.
                          type: string
                        group:
                          description: Group is the API group.
                          type: string
                        kind:
                          description: Kind is the objects' kind.
                          type: string
                        labelSelector:
                          description: LabelSelector is a selector for their labels.
                          type: string
                        name:
                          description: Name is the objects' name.
                          type: string
                        namespace:
                          description: Namespace is the objects' namespace.
                          type: string
                        version:
                          description: Version is the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              profile:
                description: Profile is one of the package's profiles.
                maxLength: 256
                type: string
              releaseName:
                description: ReleaseName defaults to this object's name. It cannot
                  be changed.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              retries:
                description: Retries is how many more times a change is tried that
                  failed after it began to write. The default is 3.
                format: int32
                minimum: 0
                type: integer
              secretRef:
                description: 'SecretRef names a Secret with the login for a remote
                  package: its keys username and password, or .dockerconfigjson.'
                properties:
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: ServiceAccountName is an account of this namespace, which
                  the controller impersonates for all that it does to the release.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              suspend:
                description: Suspend stops installs, upgrades and the check for drift.
                  Deleting the object still follows deletionPolicy.
                type: boolean
              test:
                description: Test runs the release's tests after each change, and
                  undoes the change if one fails.
                type: boolean
              timeout:
                description: Timeout is how long the release's objects may take to
                  get ready, such as 90s or 10m. The default is 5m.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              values:
                description: Values override the package's own, and those of valuesFrom.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: ValuesFrom names files of values in ConfigMaps and Secrets
                  of this namespace. The later wins.
                items:
                  description: ValuesSource is a key of a ConfigMap or a Secret that
                    holds values as YAML.
                  properties:
                    key:
                      description: Key defaults to values.yaml.
                      maxLength: 253
                      type: string
                    kind:
                      description: Kind is ConfigMap or Secret.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    optional:
                      description: Optional lets the object or the key be absent.
                      type: boolean
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              verify:
                description: Verify asks for a signature, beside any that the controller
                  asks for.
                properties:
                  secretRef:
                    description: SecretRef names a Secret with public keys of cosign's,
                      under names that end in .pub. One of them must have signed.
                    properties:
                      name:
                        description: Name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              version:
                description: Version is a SemVer constraint that the package's version
                  must meet. Of a remote package, the highest that does is followed.
                maxLength: 256
                type: string
            required:
            - package
            type: object
          status:
            default:
              observedGeneration: 0
              revision: 0
            description: Status is what the controller has made of it.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling, Stalled, Drifted and,
                  for a remote package, SourceReady.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failedInput:
                description: FailedInput is a digest like ObservedInput.
                type: string
              failures:
                description: Failures counts the attempts at FailedInput that failed
                  after they began to write.
                format: int32
                type: integer
              lastTransition:
                description: LastTransition is when the phase or the revision last
                  changed.
                format: date-time
                type: string
              message:
                description: Message is "ok", the cause of a failure, or what the
                  controller is waiting for.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  the phase is about or, while it is suspended, the newest.
                format: int64
                type: integer
              observedInput:
                description: 'ObservedInput is a digest of what was last deployed
                  from: this object, the versions of its valuesFrom, and its source.'
                type: string
              phase:
                description: Phase is the outcome of the last attempt. It is absent
                  until one has ended.
                enum:
                - Deployed
                - Failed
                type: string
              revision:
                description: Revision is the release's deployed revision, or 0 if
                  it never had one.
                format: int64
                type: integer
              source:
                description: Source is the remote package that is deployed.
                properties:
                  address:
                    description: Address has the tag or the file that the range led
                      to.
                    type: string
                  digest:
                    description: Digest is that of an OCI manifest or of an archive,
                      or a commit.
                    type: string
                  signer:
                    description: Signer is there if a signature was checked.
                    type: string
                required:
                - address
                - digest
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: spec.releaseName is immutable
          rule: '(has(self.spec.releaseName) ? self.spec.releaseName : self.metadata.name)
            == (has(oldSelf.spec.releaseName) ? oldSelf.spec.releaseName : oldSelf.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
