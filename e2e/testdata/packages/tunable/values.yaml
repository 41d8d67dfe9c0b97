replicas: 1
level: info
password: plum-orchard-7
image: {name: web, tag: ""}
podAnnotations: {}
extraEnv: []
extra: false
