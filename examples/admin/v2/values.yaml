image: nginxinc/nginx-unprivileged:1.29
service:
  spec:
    type: LoadBalancer
