# The image that you built with make image. There is no default.
image: ""
replicas: 1
interval: 30s

# The one namespace to serve. Empty serves all.
watchNamespace: ""

# The account that is impersonated where a HullRelease names none. Each tenant's
# namespace needs to give it a Role. The controller has no right to any release itself.
defaultServiceAccount: hull-deployer

# A volume source with the packages, such as {persistentVolumeClaim: {claimName: packages}}.
# Without one they are read from /var/lib/hull/packages in the image.
packages: {}
followPackages: false

# The prefixes under which remote packages may lie, such as oci://registry.example.com/team.
allowSources: []
sourceInterval: 1m

# A public key of cosign's, in PEM, that must have signed every remote package.
verifyKey: ""

# Further flags of hull controller run, such as --plain-http.
extraArgs: []

# The labels of the HullReleases to serve, such as shard=a. Empty serves all.
selector: ""

resources:
  requests: {cpu: 100m, memory: 160Mi}
  # A chart that runs away is ended at 512 MiB.
  limits: {memory: 2Gi}
