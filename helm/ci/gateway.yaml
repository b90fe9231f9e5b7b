route:
  kind: gateway
  host: mcp.example.com
  gateway:
    parentRefs: [{name: public, namespace: gateways}]
networkPolicy:
  clients:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: gateways}}
telemetry:
  otlp: {endpoint: "http://collector.monitoring:4318", metrics: true}
  podMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true, runbookUrl: "https://wiki.example.com/geomcp"}
  dashboard: {enabled: true}
