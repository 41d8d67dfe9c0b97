apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object}
            spec:
              type: object
              properties:
                teeth: {type: integer, default: 12}
                oiled: {type: boolean}
                note: {type: string, nullable: true}
                blob: {type: string, format: byte}
                size:
                  anyOf: [{type: integer}, {type: string}]
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                motor:
                  type: object
                  default: {volts: 5}
                  properties:
                    volts: {type: integer}
                    speed: {type: string, default: slow}
                brake:
                  type: object
                  properties:
                    force: {type: integer, default: 1}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer}
                      protocol: {type: string, default: TCP}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                steps: {type: array, items: {type: string}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                template: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
                source:
                  type: object
                  oneOf: [{required: [git, ref]}, {required: [oci, ref]}, {required: [path], properties: {path: {}}}]
                  properties: {git: {type: string}, oci: {type: string}, ref: {type: string}, path: {type: string}}
                shape:
                  type: object
                  oneOf:
                    - {required: [radius], properties: {kind: {enum: [round]}}}
                    - {required: [side], properties: {kind: {enum: [square]}}}
                  properties: {kind: {type: string}, radius: {type: number}, side: {type: number}}
---
apiVersion: example.org/v1
kind: Gear
metadata: {name: a}
spec: {oiled: false, brake: {}, ports: [{port: 80}]}
