replicas: 2
limits: {enabled: true}
