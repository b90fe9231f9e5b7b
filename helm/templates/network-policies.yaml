{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $needs := include "geomcp.needs" . | fromYaml }}
{{- $ports := dict "edge" 8080 "control" 8080 "nats" 4222 "postgres" 5432 }}
{{- $external := dict }}
{{- if not .Values.nats.bundled }}{{ $_ := set $external "nats" $policy.externalNats }}{{ end }}
{{- if not .Values.postgres.bundled }}{{ $_ := set $external "postgres" $policy.externalPostgres }}{{ end }}
{{- $public := list "edge" "ingest" }}
{{- if and .Values.route.console (ne .Values.route.kind "none") }}{{ $public = append $public "control" }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "geomcp.metadata" (list . "default") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "geomcp.releaseSelector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]

{{- range $component := concat (keys $needs) (list "nats" "postgres") | sortAlpha }}
{{- if not (hasKey $external $component) }}
{{- $ingress := list }}
{{- $egress := list }}

{{- $callers := list }}
{{- range $caller, $callees := $needs }}
{{- if has $component $callees }}{{ $callers = append $callers $caller }}{{ end }}
{{- end }}
{{- if $callers }}
{{- $ingress = append $ingress (include "geomcp.rule" (list $ "from" $callers (get $ports $component)) | fromYaml) }}
{{- end }}
{{- range get $needs $component | default list }}
{{- if hasKey $external . }}
{{- $egress = concat $egress (get $external .) }}
{{- else }}
{{- $egress = append $egress (include "geomcp.rule" (list $ "to" (list .) (get $ports .)) | fromYaml) }}
{{- end }}
{{- end }}

{{- if eq $component "nats" }}
{{- $ingress = append $ingress (include "geomcp.rule" (list $ "from" (list "nats") 6222) | fromYaml) }}
{{- $egress = append $egress (include "geomcp.rule" (list $ "to" (list "nats") 6222) | fromYaml) }}
{{- end }}
{{- if has $component $public }}
{{- $rule := dict "ports" (list (dict "port" 8080)) }}
{{- with $policy.clients }}{{ $_ := set $rule "from" . }}{{ end }}
{{- $ingress = append $ingress $rule }}
{{- end }}
{{- if has $component (list "edge" "worker" "control" "ingest") }}
{{- with $policy.scrapers }}
{{- $ingress = append $ingress (dict "from" . "ports" (list (dict "port" 9090))) }}
{{- end }}
{{- with $.Values.telemetry.otlp.endpoint }}
{{- $port := regexFind ":[0-9]+$" (urlParse .).host | trimPrefix ":" | default (hasPrefix "https" . | ternary 443 80) }}
{{- $egress = append $egress (dict "ports" (list (dict "port" (int $port)))) }}
{{- end }}
{{- if and (dig "oauth" "issuers" list $.Values.settings) (ne $component "worker") }}
{{- $egress = append $egress (dict "ports" (list (dict "port" 443))) }}
{{- end }}
{{- if and (dig "x402" "facilitator_url" "" $.Values.settings) (eq $component "edge") }}
{{- $egress = append $egress (dict "ports" (list (dict "port" 443))) }}
{{- end }}
{{- $egress = concat $egress $policy.extraEgress }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "geomcp.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "geomcp.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- range $direction, $rules := dict "ingress" $ingress "egress" $egress }}
  {{- with $rules }}
  {{ $direction }}:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* (list $ "from"|"to" COMPONENTS PORT) */}}
{{- define "geomcp.rule" -}}
{{ index . 1 }}:
  - podSelector:
      {{- include "geomcp.anyOf" (prepend (index . 2) (first .)) | nindent 6 }}
ports: [{port: {{ last . }}}]
{{- end }}
