replicas: 2
image:
  repository: nginxinc/nginx-unprivileged
  tag: "1.28"
# The Service's port.
port: 8080
# The text of the page.
greeting: Hello from hull
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 64Mi}
