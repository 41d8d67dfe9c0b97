{apiVersion: hull/v1, name: app, version: 1.0.0}
