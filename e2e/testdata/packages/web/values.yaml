image: web:1
replicas: 1
level: info
region: north
# Adds the ConfigMap RELEASE-extra.
extra: false
