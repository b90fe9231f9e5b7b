# No image is published: build the Dockerfile and name the result here.
image:
  repository: geomcp
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# geomcp's own settings, shaped as `geomcp defaults` prints them. They go into a ConfigMap, so pass
# anything secret through extraEnv. Give shutdown times in whole seconds, as "20s".
settings:
  log_format: json
  # How long a stopping pod serves on while Services and gateways forget it. Each response then
  # closes its connection; one that stays idle throughout may be closed under its next request.
  drain_delay: 15s
  drain_time: 20s
  database:
    pool_size: 8
  nats:
    log_bytes: 4294967296
    activity_bytes: 1073741824

# For every pod that runs geomcp.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
# The node's disk that /tmp may take before its pod is evicted. Ingest keeps imports there, so this
# must exceed settings.ingest.max_imports times max_file_bytes, which is 16 GiB by default.
scratchSize: 20Gi

# A process has one thread and so can use one core. `replicas` applies while autoscaling is off.
edge:
  replicas: 2
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 8, cpuPercent: 70}
  resources:
    requests: {cpu: 500m, memory: 128Mi}
    limits: {memory: 1Gi}
  extraEnv: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
worker:
  replicas: 2
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 8, cpuPercent: 70}
  resources:
    requests: {cpu: 500m, memory: 128Mi}
    limits: {memory: 1Gi}
  extraEnv: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
control:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 4, cpuPercent: 70}
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  extraEnv: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
ingest:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 4, cpuPercent: 70}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  extraEnv: []
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The migration Job and the pod of `helm test`. They are placed like control.
jobs:
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}

# Each credential comes from the key of an existing Secret, if `name` is set. Otherwise the first
# four are generated once, and kept in a Secret that outlives the release.
secrets:
  operatorToken: {name: "", key: operator-token}
  serviceToken: {name: "", key: service-token}
  # Of the bundled servers. They go into URLs, so use only letters and digits.
  postgresPassword: {name: "", key: postgres-password}
  natsPassword: {name: "", key: nats-password}
  # Of external servers, with their credentials.
  databaseUrl: {name: "", key: database-url}
  natsUrl: {name: "", key: nats-url}

postgres:
  # One server with no standby. For your own, turn this off and set secrets.databaseUrl.
  bundled: true
  # The chart refuses more pods than this has connections for. Set it for an external server too.
  maxConnections: 300
  image: postgres:17-bookworm
  storage: {size: 20Gi, className: ""}
  parameters:
    shared_buffers: 512MB
    max_wal_size: 4GB
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 4Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

nats:
  # Three servers. For your own, turn this off and set secrets.natsUrl.
  bundled: true
  image: nats:2.14-alpine
  # JetStream may fill nine tenths of it.
  storage: {size: 10Gi, className: ""}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The public route. Without one, the Services are reachable only inside the cluster.
route:
  # none, gateway (an HTTPRoute) or ingress (annotated for ingress-nginx).
  kind: none
  # Clients reach https://HOST. Where they do not, set settings.edge.public_url too.
  host: ""
  # Whether /console and /manage are public.
  console: true
  annotations: {}
  gateway:
    parentRefs: []
  ingress:
    className: ""
    tlsSecret: ""

networkPolicy:
  # Denies all traffic of the release's pods but their own, DNS, and what follows.
  enabled: true
  # NetworkPolicy peers that may reach the public roles. Anyone may if it is empty.
  clients: []
  # Peers that may read metrics.
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Egress rules for servers that are not bundled.
  externalPostgres:
    - ports: [{port: 5432}]
  externalNats:
    - ports: [{port: 4222}]
  # Further egress rules. The port of telemetry.otlp.endpoint is open already, and so is 443 when
  # settings names OAuth issuers or an x402 facilitator.
  extraEgress: []

telemetry:
  otlp:
    # A collector's OTLP/HTTP address, such as http://collector.monitoring:4318.
    endpoint: ""
    # The share of calls that are traced. It goes by the trace id, which a client may choose.
    traceRatio: 0.1
    # Off for a collector that takes only traces, or where Prometheus scrapes already.
    metrics: false
  # For the Prometheus operator, whose selectors may need these labels.
  podMonitor: {enabled: false, labels: {}}
  alerts:
    enabled: false
    labels: {}
    # Where you keep docs/runbook.md.
    runbookUrl: docs/runbook.md
  # A ConfigMap that Grafana's sidecar finds by these labels.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
