apiVersion: hull/v1
name: apps
version: 1.0.0
