{{- /* After the drain, handing calls over and flushing records and telemetry take 19 s at most. */}}
{{- $grace := add (trimSuffix "s" .Values.settings.drain_delay) (trimSuffix "s" .Values.settings.drain_time) 25 }}
{{- $scheme := include "geomcp.scheme" . | upper }}
{{- range $name := list "edge" "worker" "control" "ingest" }}
{{- $role := get $.Values $name }}
{{- $this := list $ $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
spec:
  {{- if not $role.autoscaling.enabled }}
  replicas: {{ $role.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "geomcp.selector" $this | nindent 6 }}
  template:
    metadata:
      {{- include "geomcp.podMetadata" $this | nindent 6 }}
    spec:
      {{- include "geomcp.pod" (list $ 65532 $role) | nindent 6 }}
      {{- include "geomcp.spread" $this | nindent 6 }}
      terminationGracePeriodSeconds: {{ $grace }}
      containers:
        - {{ include "geomcp.container" $this | indent 10 | trim }}
          args: [serve, {{ $name }}]
          resources: {{ toJson $role.resources }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # Does it listen yet?
          startupProbe:
            httpGet: {path: /health, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 60
          # Has it found NATS and its schema, and not begun to drain?
          readinessProbe:
            httpGet: {path: /ready, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5
          # Is its thread stuck? No dependency's outage fails this.
          livenessProbe:
            httpGet: {path: /health, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
      {{- include "geomcp.volumes" $ | nindent 6 }}
---
{{ include "geomcp.disruptionBudget" $this }}
{{- end }}
