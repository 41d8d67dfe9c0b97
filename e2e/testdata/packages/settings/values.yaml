mode: safe
password: first-password
other: one
image: localhost/box:1
workloads: [env]
