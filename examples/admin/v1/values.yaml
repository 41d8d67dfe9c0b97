image: nginxinc/nginx-unprivileged:1.28
service:
  type: LoadBalancer
