# restprov verify kubernetes.yaml samples.yaml
namespace:
  create: {name: verify, labels: {team: web, tier: front}, annotations: {note: First}}
  update: {labels: {team: shop}, annotations: {note: Second}}

config_map:
  create: {namespace: "{namespace.name}", name: settings, data: {currency: EUR, theme: dark}}
  update: {data: {currency: CHF}, labels: {team: shop}}

secret:
  create: {namespace: "{namespace.name}", name: database, data: {password: Zmlyc3Qtc2VjcmV0}}
  update: {data: {password: c2Vjb25kLXNlY3JldA==}}

deployment:
  create:
    namespace: "{namespace.name}"
    name: storefront
    selector: {app: storefront}
    pod_labels: {app: storefront}
    containers: [{name: server, image: "nginx:1.27", env: [{name: MODE, value: first}]}]
  update:
    replicas: 2
    containers: [{name: server, image: "nginx:1.28", args: [--verbose]}]

service:
  create: {namespace: "{namespace.name}", name: storefront, selector: {app: storefront}, ports: [{name: http, port: 80}]}
  update: {type: NodePort, ports: [{name: http, port: 80, target_port: 8080}, {name: https, port: 443}]}

custom_resource_definition:
  create:
    name: backups.verify.example
    group: verify.example
    kind: Backup
    plural: backups
    versions: [{name: v1, schema: '{"type": "object", "x-kubernetes-preserve-unknown-fields": true}'}]
  update: {short_names: [bk]}

custom_resource:
  create:
    api_version: verify.example/v1
    kind: "{custom_resource_definition.kind}"
    plural: "{custom_resource_definition.plural}"
    namespace: "{namespace.name}"
    name: nightly
    spec: {schedule: "0 3 * * *", keep: 7}
  update: {spec: {schedule: "0 4 * * *", targets: [{name: orders, full: true}]}}
