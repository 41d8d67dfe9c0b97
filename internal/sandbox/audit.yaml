# The API server logs each write. It has the bodies only for the kinds that tests edit, and never for Secrets.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # A test can then see what a ServiceAccount was refused, reads too.
  - {level: Metadata, userGroups: ["system:serviceaccounts"], verbs: [get, list, watch]}
  - {level: None, verbs: [get, list, watch]}
  - {level: Request, resources: [{group: "", resources: [services, pods, configmaps]}, {group: apps, resources: [deployments, deployments/scale]}]}
  - {level: Metadata}
