replicas: 1
limits: {enabled: false}
