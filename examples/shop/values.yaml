replicas: 2
image: nginxinc/nginx-unprivileged:1.28
port: 80
password: change-me
