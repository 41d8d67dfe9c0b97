replicas: 1

image:
  repository: nginxinc/nginx-unprivileged
  # The default is the package's appVersion.
  tag: null

# The Service's port.
port: 80

resources:
  requests: {cpu: 10m, memory: 32Mi}
