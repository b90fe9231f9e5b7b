route:
  kind: ingress
  host: mcp.example.com
  console: false
  ingress: {className: nginx, tlsSecret: mcp-tls}
networkPolicy: {enabled: false}
edge:
  replicas: 3
  autoscaling: {enabled: false}
  extraEnv: [{name: GEOMCP_LOG, value: debug}]
  nodeSelector: {pool: front}
settings:
  drain_time: 45s
  http: {cert_file: /etc/tls/tls.crt, key_file: /etc/tls/tls.key}
  control: {ca_file: /etc/tls/ca.crt}
  nats: {log_bytes: 6442450944}
  edge: {allowed_origins: ["https://app.example.com"]}
extraEnv: [{name: SSL_CERT_FILE, value: /etc/tls/ca.crt}]
extraVolumes: [{name: tls, secret: {secretName: geomcp-tls}}]
extraVolumeMounts: [{name: tls, mountPath: /etc/tls}]
