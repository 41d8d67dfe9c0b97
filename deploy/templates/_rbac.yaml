roleKind:
  $if: ${values.watchNamespace}
  $then: Role
  $else: ClusterRole

roleMetadata:
  name: ${release.namespace}-${release.name}
  namespace: ${values.watchNamespace | omitempty}

leaseMetadata:
  name: ${release.name}-lease
  namespace: ${values.watchNamespace | default release.namespace}

subjects:
  - kind: ServiceAccount
    name: ${release.name}
    namespace: ${release.namespace}
