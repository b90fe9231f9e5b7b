{{/* What each component connects to. It gets those credentials and network paths, and no others. */}}
{{- define "geomcp.needs" -}}
edge: [nats, control]
worker: [nats, postgres]
control: [nats, postgres]
ingest: [nats, postgres, control]
migrate: [postgres]
test: [edge, control]
{{- end }}

{{/* Helm reads every number as a float, and TOML would keep 8 as 8.0. */}}
{{- define "geomcp.restoreIntegers" -}}
{{- $table := . -}}
{{- range $key, $value := $table -}}
  {{- if kindIs "float64" $value -}}
    {{- if eq (floor $value) $value }}{{ $_ := set $table $key (int64 $value) }}{{ end -}}
  {{- else if kindIs "map" $value -}}
    {{- include "geomcp.restoreIntegers" $value -}}
  {{- else if kindIs "slice" $value -}}
    {{- range $value }}{{ if kindIs "map" . }}{{ include "geomcp.restoreIntegers" . }}{{ end }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{- define "geomcp.scheme" -}}
{{ dig "http" "cert_file" "" .Values.settings | empty | ternary "http" "https" }}
{{- end }}

{{- define "geomcp.settings" -}}
{{- $scheme := include "geomcp.scheme" . -}}
{{- $derived := dict "listen" "0.0.0.0:8080" "metrics_listen" "0.0.0.0:9090" -}}
{{- $_ := set $derived "url" (printf "%s://%s:8080" $scheme (include "geomcp.name" (list . "edge"))) -}}
{{- $_ := set $derived "control" (dict "url" (printf "%s://%s:8080" $scheme (include "geomcp.name" (list . "control")))) -}}
{{- with .Values.route.host -}}
{{- $_ := set $derived "edge" (dict "public_url" (print "https://" .)) -}}
{{- end -}}
{{- $settings := mergeOverwrite $derived (deepCopy .Values.settings) -}}
{{- include "geomcp.restoreIntegers" $settings -}}
{{- toToml $settings -}}
{{- end }}

{{/* (list $ VARIABLE CREDENTIAL) */}}
{{- define "geomcp.secretEnv" -}}
{{- $secret := index (first .).Values.secrets (last .) -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef:
      name: {{ $secret.name | default (include "geomcp.name" (list (first .) "credentials")) | quote }}
      key: {{ quote $secret.key }}
{{- end }}

{{/* (list $ PORT USER): a URL for each bundled NATS server, with commas between. */}}
{{- define "geomcp.natsUrls" -}}
{{- $name := include "geomcp.name" (list (first .) "nats") -}}
{{- range $n := until 3 -}}
{{ if $n }},{{ end }}nats://{{ last $ }}:$(NATS_PASSWORD)@{{ $name }}-{{ $n }}.{{ $name }}:{{ index $ 1 }}
{{- end -}}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "geomcp.env" -}}
{{- $root := first . -}}
{{- $component := last . -}}
{{- $values := $root.Values -}}
{{- $needs := get (include "geomcp.needs" . | fromYaml) $component -}}
- {name: GEOMCP_CONFIG, value: /etc/geomcp/settings.toml}
{{- if has "postgres" $needs }}
{{- if $values.postgres.bundled }}
{{ include "geomcp.secretEnv" (list $root "POSTGRES_PASSWORD" "postgresPassword") }}
- name: GEOMCP_DATABASE__URL
  value: postgres://geomcp:$(POSTGRES_PASSWORD)@{{ include "geomcp.name" (list $root "postgres") }}/geomcp
{{- else }}
{{ include "geomcp.secretEnv" (list $root "GEOMCP_DATABASE__URL" "databaseUrl") }}
{{- end }}
{{- end }}
{{- if has "nats" $needs }}
{{- if $values.nats.bundled }}
{{ include "geomcp.secretEnv" (list $root "NATS_PASSWORD" "natsPassword") }}
- name: GEOMCP_NATS__URL
  value: {{ include "geomcp.natsUrls" (list $root 4222 "geomcp") }}
{{- else }}
{{ include "geomcp.secretEnv" (list $root "GEOMCP_NATS__URL" "natsUrl") }}
{{- end }}
{{- end }}
{{- if has $component (list "control" "test") }}
{{ include "geomcp.secretEnv" (list $root "GEOMCP_CONTROL__OPERATOR_TOKEN" "operatorToken") }}
{{- end }}
{{- if has $component (list "control" "edge" "ingest") }}
{{ include "geomcp.secretEnv" (list $root "GEOMCP_CONTROL__SERVICE_TOKEN" "serviceToken") }}
{{- end }}
{{- $role := get $values $component }}
{{- if and $role $values.telemetry.otlp.endpoint }}
{{ include "geomcp.otlpEnv" $root }}
{{- end }}
{{- with concat $values.extraEnv ($role | default dict | dig "extraEnv" list) }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "geomcp.otlpEnv" -}}
{{- $otlp := .Values.telemetry.otlp -}}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote $otlp.endpoint }}}
- {name: OTEL_METRICS_EXPORTER, value: {{ ternary "otlp" "none" $otlp.metrics }}}
- {name: OTEL_TRACES_SAMPLER, value: traceidratio}
- {name: OTEL_TRACES_SAMPLER_ARG, value: {{ quote $otlp.traceRatio }}}
- name: POD_NAME
  valueFrom: {fieldRef: {fieldPath: metadata.name}}
- name: OTEL_RESOURCE_ATTRIBUTES
  value: k8s.namespace.name={{ .Release.Namespace }},k8s.pod.name=$(POD_NAME)
{{- end }}

{{- define "geomcp.jetstreamBytes" -}}
{{ div (trimSuffix "Gi" .Values.nats.storage.size | mul 1073741824 9) 10 }}
{{- end }}
