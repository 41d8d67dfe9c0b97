apps: 1
tag: v1
