roleKind:
  $if: ${values.namespace}
  $then: Role
  $else: ClusterRole
roleMetadata:
  name: ${release.namespace}-${release.name}
  namespace: ${values.namespace | omitempty}
