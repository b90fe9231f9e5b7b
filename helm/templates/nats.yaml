{{- define "geomcp.natsConfig" -}}
server_name: $POD_NAME
port: 4222
http_port: 8222
# A frozen or vanished worker is sent quick calls until its pings go unanswered.
ping_interval: "5s"
ping_max: 2
authorization { user: geomcp, password: $QUOTED_PASSWORD }
jetstream {
  store_dir: /data
  max_file_store: {{ include "geomcp.jetstreamBytes" . }}
  # By default an acknowledged write reaches the disk up to two minutes later.
  sync_interval: always
}
cluster {
  name: geomcp
  port: 6222
  # Clients have the servers' names, which outlast the pods' addresses.
  no_advertise: true
  authorization { user: route, password: $QUOTED_PASSWORD }
  routes: $ROUTES
}
{{- end }}
{{- if .Values.nats.bundled }}
{{- $this := list . "nats" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "geomcp.name" $this }}
  replicas: 3
  # No server is healthy until a second has started.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "geomcp.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "geomcp.selector" $this | nindent 8 }}
      annotations:
        checksum/config: {{ include "geomcp.natsConfig" . | sha256sum }}
    spec:
      {{- include "geomcp.pod" (list . 1000 .Values.nats) | nindent 6 }}
      {{- include "geomcp.spread" $this | nindent 6 }}
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          args: [--config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- include "geomcp.secretEnv" (list . "NATS_PASSWORD" "natsPassword") | nindent 12 }}
            # NATS parses a variable's value, and would take a leading digit for a number.
            - {name: QUOTED_PASSWORD, value: '"$(NATS_PASSWORD)"'}
            - name: ROUTES
              value: {{ include "geomcp.natsUrls" (list . 6222 "route") | splitList "," | toJson | squote }}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # Have its streams caught up? A rollout stops the next server only after this.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 450
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            periodSeconds: 30
            timeoutSeconds: 5
          resources: {{ toJson .Values.nats.resources }}
          {{- include "geomcp.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ include "geomcp.name" $this }}}}
  {{- include "geomcp.claim" .Values.nats.storage | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
data:
  nats.conf: |
    {{- include "geomcp.natsConfig" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "geomcp.selector" $this | nindent 4 }}
  ports:
    - {name: nats, port: 4222}
    - {name: cluster, port: 6222}
---
{{ include "geomcp.disruptionBudget" $this }}
{{- end }}
