# The image that you built with make image. There is no default.
image: ""

# The one namespace to watch. Empty watches all.
namespace: ""

# Also watches what kubectl, Argo CD and Flux applied, and what no tool did.
everything: false

# A Secret that you make. Its key "token" is what readers need, and its optional key "notify" is the address to post to.
secret: hull-watch

# The entries of a policy, as under its "accept".
accept: []

# Adds a PrometheusRule, which needs the Prometheus operator.
alerts: false

resources:
  requests: {cpu: 50m, memory: 160Mi}
  limits: {memory: 512Mi}
