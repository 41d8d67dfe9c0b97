selector:
  app.kubernetes.io/name: ${package.name}
  app.kubernetes.io/instance: ${release.name}
