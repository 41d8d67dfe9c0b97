apiVersion: hull/v1
name: web
version: 1.0.0
environments:
  live:
    values: {level: error}
