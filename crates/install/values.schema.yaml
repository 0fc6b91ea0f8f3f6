# The chart's values. `make deploy-config` adds settings.schema.json, and writes the chart's values.schema.json.
$schema: http://json-schema.org/draft-07/schema#
title: ownership-guard values
type: object
additionalProperties: false
properties:
  # Helm adds this to the values of a chart that is a dependency, and `enabled` is the usual condition of one.
  global: {type: object}
  enabled: {type: boolean}
  module: {type: string, pattern: '^\S*$'}
  mode: {enum: [protect, monitor]}
  failClosed: {type: boolean}
  platform: {enum: ["", aks, gke-autopilot]}
  rules:
    type: array
    items:
      type: object
      required: [apiGroups, resources]
      additionalProperties: false
      properties:
        apiGroups: &words {type: array, minItems: 1, items: {type: string}}
        resources: *words
  namespaceSelector:
    type: object
    additionalProperties: false
    properties:
      # Kubewarden drops matchLabels.
      matchExpressions:
        type: array
        items:
          type: object
          required: [key, operator]
          additionalProperties: false
          properties: {key: {type: string}, operator: {enum: [In, NotIn, Exists, DoesNotExist]}, values: *words}
  grantCustomKinds: {type: boolean}
  lookups:
    type: array
    items:
      type: object
      required: [apiVersion, kind]
      additionalProperties: false
      properties:
        apiVersion: &apiVersion {type: string, pattern: '^(v1|[A-Za-z0-9.-]+/[A-Za-z0-9.-]+)$'}
        kind: &name {type: string, pattern: '^[A-Za-z0-9.-]+$'}
        resource: *name
  exactConditions:
    type: object
    additionalProperties: false
    properties:
      rules: {type: string}
      settings: {type: string}
      expression: {type: string}
      held: {type: string}
  readSecrets: {type: boolean}
  repair: {type: boolean}
  auditScanner:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      serviceAccount: *name
      resources:
        type: array
        items:
          type: object
          required: [apiVersion, resource]
          additionalProperties: false
          properties: {apiVersion: *apiVersion, resource: *name}
  image: {type: string}
  replicas: {type: integer, minimum: 1}
  workers: {type: integer, minimum: 1}
  helmReleases: {type: integer, minimum: 0}
  resources: &resources
    type: object
    additionalProperties: false
    properties: {requests: {type: object}, limits: {type: object}}
  imagePullSecret: {type: string}
  insecureSources: {type: array, items: {type: string}}
  sourceAuthorities: {type: object}
  verificationConfig: {type: string}
  env: {type: array, items: {type: object, required: [name]}}
  tolerations: {type: array, items: {type: object}}
  affinity: {type: object}
  priorityClassName: {type: string}
  warmUp:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      image: {type: string, minLength: 1}
      intervalSeconds: {type: integer, minimum: 1}
      resources: *resources
  alerts:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      labels: {type: object, additionalProperties: {type: string}}
      quietFor: {type: string, pattern: '^([0-9]+[mhd])?$'}
