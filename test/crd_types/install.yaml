# An install manifest as Helm renders one, with a CRD that has every shape of schema.
---
# Source: gadgets/templates/nothing.yaml
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gadget-operator}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.odd-parts.example.com}
spec:
  group: odd-parts.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets, shortNames: [gd]}
  versions:
  - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              issuerRef: &reference
                type: object
                properties:
                  name: {type: string, description: "Ends a comment */ and a line \\\r\nin \"two\"."}
                  kind: {type: string}
                  apiVersion: {type: string}
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        description: A thing of many parts.
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object, properties: {name: {type: string, maxLength: 30}}}
          spec:
            type: object
            required: [hosts]
            properties:
              hosts: {type: array, items: {type: string}}
              size: {type: integer, format: int32, default: 3}
              mode: {type: string, enum: [Fast, Slow, ""]}
              enabled: {type: boolean, default: true}
              tags: {type: array, items: {type: string}, default: [new]}
              ratio: {type: number}
              weights: {type: array, items: {type: number}}
              scores: {type: object, additionalProperties: {type: number}}
              notAfter: {type: string, format: date-time}
              key: {type: string, format: byte}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              limits:
                type: object
                additionalProperties:
                  x-kubernetes-int-or-string: true
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
              issuerRef: *reference
              backupRef: *reference
              note: {type: string, nullable: true, default: none}
              maybeList: {type: array, nullable: true, items: {type: string, nullable: true}}
              maybeRefs: {type: array, items: {<<: *reference, nullable: true}}
              maybeMap: {type: object, additionalProperties: {type: integer, nullable: true}}
              choice:
                type: object
                required: [picked]
                properties: {picked: {type: string, nullable: true}}
              matrix: {type: array, items: {type: array, items: {type: number}}}
              routes: {type: object, additionalProperties: {type: array, items: *reference}}
              nested: {type: object, additionalProperties: {type: object, additionalProperties: {type: boolean}}}
              anyValues: {type: object, additionalProperties: true}
              anything: {x-kubernetes-preserve-unknown-fields: true, nullable: true}
              marker: {type: object}
              plugin:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {name: {type: string}}
              plugins:
                type: array
                x-kubernetes-preserve-unknown-fields: true
                items: {type: object, properties: {name: {type: string}}}
              resource: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              job:
                type: object
                x-kubernetes-embedded-resource: true
                properties: {spec: {type: object, properties: {image: {type: string}}}}
              template:
                type: object
                properties:
                  metadata: {type: object, properties: {labels: {type: object, additionalProperties: {type: string}}}}
              listeners:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}
              selector:
                type: object
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
                  matchExpressions:
                    type: array
                    items:
                      type: object
                      required: [key, operator]
                      properties:
                        key: {type: string}
                        operator: {type: string}
                        values: {type: array, items: {type: string}}
              issuer: {type: object, properties: {ref: {type: object, properties: {id: {type: integer}}}}}
              copy: {type: object, properties: {from: {type: object, properties: {url: {type: string}}}}}
              names:
                type: object
                properties:
                  fooBar: &text {type: string}
                  foo_bar: *text
                  FooBar: *text
                  foo-bar: *text
                  x: {type: array, items: *text}
                  xSize: *text
                  addX: *text
                  clear_x: *text
                  name: *text
                  hasName: *text
                  releaseName: *text
                  pool: *text
                  poolSize: *text
                  descriptor: *text
                  unknownFields: *text
                  defaultInstance: *text
                  metadata: *text
                  Metadata: *text
                  class: *text
                  namespace: *text
                  requires: *text
                  linux: *text
                  errno: *text
                  assert: *text
                  int64_t: *text
                  message: *text
                  option: *text
                  std: *text
                  keelson: *text
                  "NULL": *text
                  3d: *text
                  s3Bucket: *text
                  s3bucket: *text
                  clusterIPs: *text
                  IPv6Address: *text
                  gatewayHTTPRoute: *text
                  example.com/tier: *text
                  $ref: *text
                  'say "hi"\': *text
                  größe: *text
                  名前: *text
                  "[x]": *text
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type: *text
                    status: *text
                    reason: *text
                    message: *text
                    observedGeneration: {type: integer, format: int64}
                    lastTransitionTime: {type: string, format: date-time}
              oldConditions:
                type: array
                items:
                  type: object
                  properties:
                    type: *text
                    status: *text
                    reason: *text
                    message: *text
                    severity: *text
                    lastTransitionTime: {type: string, format: date-time}
