apiVersion: v1
kind: ServiceAccount
metadata:
  name: ${release.name}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {$include: roleKind}
metadata: {$include: roleMetadata}
rules:
  - apiGroups: [hull.dev]
    resources: [hullreleases]
    verbs: [get, list, watch, patch]
  - apiGroups: [hull.dev]
    resources: [hullreleases/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind:
  $if: ${values.watchNamespace}
  $then: RoleBinding
  $else: ClusterRoleBinding
metadata: {$include: roleMetadata}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {$include: roleKind}
  name: ${release.namespace}-${release.name}
subjects: {$include: subjects}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {$include: leaseMetadata}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames:
      - $if: ${values.selector}
        $then: hull-controller-${values.selector | sha256 | trunc 10}
        $else: hull-controller
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {$include: leaseMetadata}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ${release.name}-lease
subjects: {$include: subjects}
