# The image that you built from the Dockerfile. There is no default.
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

resources:
  requests: {cpu: 100m, memory: 160Mi}
  limits: {memory: 512Mi}
