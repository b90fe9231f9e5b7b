{{- /* Refuses values that contradict each other. It renders nothing. */ -}}
{{- $values := .Values -}}

{{- range $server, $url := dict "postgres" "databaseUrl" "nats" "natsUrl" }}
{{- $isBundled := (get $values $server).bundled }}
{{- $hasUrl := (get $values.secrets $url).name }}
{{- if and $isBundled $hasUrl }}
{{- fail (printf "secrets.%s names an external server, so set %s.bundled=false" $url $server) }}
{{- else if not (or $isBundled $hasUrl) }}
{{- fail (printf "%s.bundled=false needs secrets.%s.name" $server $url) }}
{{- else if and $hasUrl (get $values.secrets (print $server "Password")).name }}
{{- fail (printf "secrets.%sPassword is for the bundled server; put the password in secrets.%s" $server $url) }}
{{- end }}
{{- end }}

{{- /* Postgres reserves three, and a migration and a backup take one each. */}}
{{- $connections := 5 }}
{{- range $role := list "edge" "worker" "control" "ingest" }}
{{- $scaling := (get $values $role).autoscaling }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail (printf "%s.autoscaling.minReplicas is above its maxReplicas" $role) }}
{{- end }}
{{- if and $scaling.enabled (not (dig "resources" "requests" "cpu" "" (get $values $role))) }}
{{- fail (printf "%s.autoscaling needs %s.resources.requests.cpu" $role $role) }}
{{- end }}
{{- if ne $role "edge" }}
{{- /* In a rollout every old pod may still be draining, and a pod listens outside its pool. */}}
{{- $pods := ternary $scaling.maxReplicas (get $values $role).replicas $scaling.enabled | mul 2 | add1 }}
{{- $connections = add1 $values.settings.database.pool_size | mul $pods | add $connections }}
{{- end }}
{{- end }}
{{- if gt $connections (int64 $values.postgres.maxConnections) }}
{{- fail (printf "the pods may open %d connections: raise postgres.maxConnections, or lower settings.database.pool_size or the replicas" $connections) }}
{{- end }}

{{- if $values.nats.bundled }}
{{- /* The queue and the buckets reserve less than 2 GiB. */}}
{{- $needed := add $values.settings.nats.log_bytes $values.settings.nats.activity_bytes 2147483648 }}
{{- if gt $needed (include "geomcp.jetstreamBytes" . | int64) }}
{{- fail "nine tenths of nats.storage.size must hold settings.nats.log_bytes, activity_bytes and 2 GiB more" }}
{{- end }}
{{- end }}

{{- with $values.route }}
{{- if and (ne .kind "none") (not .host) }}
{{- fail (printf "route.kind=%s needs route.host" .kind) }}
{{- end }}
{{- if ne (eq .kind "gateway") (not (empty .gateway.parentRefs)) }}
{{- fail "route.kind=gateway and route.gateway.parentRefs go together" }}
{{- end }}
{{- if and (ne .kind "ingress") (or .ingress.className .ingress.tlsSecret) }}
{{- fail "route.ingress needs route.kind=ingress" }}
{{- end }}
{{- end }}

{{- if and $values.telemetry.otlp.metrics (not $values.telemetry.otlp.endpoint) }}
{{- fail "telemetry.otlp.metrics needs telemetry.otlp.endpoint" }}
{{- end }}
