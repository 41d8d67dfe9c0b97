apiVersion: v2
name: admin
description: A console whose second version moves the key of its Service's type
version: 2.0.0
annotations:
  artifacthub.io/changes: |
    - kind: changed
      description: Group the fields of the Service
