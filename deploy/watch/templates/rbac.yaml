apiVersion: v1
kind: ServiceAccount
metadata:
  name: ${release.name}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {$include: roleKind}
metadata: {$include: roleMetadata}
rules:
  # A release may have any kind, and its record is a Secret.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  # Not "*": get on a subresource such as pods/exec or nodes/proxy opens a shell.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind:
  $if: ${values.namespace}
  $then: RoleBinding
  $else: ClusterRoleBinding
metadata: {$include: roleMetadata}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {$include: roleKind}
  name: ${release.namespace}-${release.name}
subjects:
  - kind: ServiceAccount
    name: ${release.name}
    namespace: ${release.namespace}
