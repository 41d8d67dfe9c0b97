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
  # get shows nothing that list does not. Without it hull lists the one name, after a refusal that lands in the audit log.
  # It is not given for "*", since get on a subresource such as pods/exec or nodes/proxy opens a shell.
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
      - secrets
      - serviceaccounts
      - services
    verbs: [get]
  # The only subresources of these groups are status and scale.
  - apiGroups:
      - admissionregistration.k8s.io
      - apiextensions.k8s.io
      - apiregistration.k8s.io
      - apps
      - autoscaling
      - batch
      - networking.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
    resources: ["*"]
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
