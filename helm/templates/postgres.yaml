{{- if .Values.postgres.bundled }}
{{- $this := list . "postgres" }}
{{- $postgres := .Values.postgres }}
{{- $parameters := merge (dict "max_connections" $postgres.maxConnections) $postgres.parameters }}
{{- include "geomcp.restoreIntegers" $parameters }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "geomcp.name" $this }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "geomcp.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "geomcp.selector" $this | nindent 8 }}
    spec:
      {{- include "geomcp.pod" (list . 999 $postgres) | nindent 6 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: postgres
          image: {{ quote $postgres.image }}
          args:
            - postgres
            {{- range $name, $value := $parameters }}
            - {{ printf "--%s=%v" $name $value | quote }}
            {{- end }}
          env:
            {{- include "geomcp.secretEnv" (list . "POSTGRES_PASSWORD" "postgresPassword") | nindent 12 }}
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
            # The image would trust loopback, which is where a port-forward arrives.
            - {name: POSTGRES_INITDB_ARGS, value: --auth-host=scram-sha-256 --locale=C.UTF-8 --data-checksums}
          ports:
            - {name: postgres, containerPort: 5432}
          # Over TCP, which the server that runs the first start's scripts does not listen on.
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --quiet]}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $postgres.resources }}
          {{- include "geomcp.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: init, mountPath: /docker-entrypoint-initdb.d, readOnly: true}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: shared-memory, mountPath: /dev/shm}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: init, configMap: {name: {{ include "geomcp.name" $this }}}}
        - {name: socket, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory}}
        - {name: tmp, emptyDir: {}}
  {{- include "geomcp.claim" $postgres.storage | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
data:
  init.sql: |
    {{- .Files.Get "files/postgres-init.sql" | trim | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "geomcp.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "geomcp.selector" $this | nindent 4 }}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
{{- end }}
