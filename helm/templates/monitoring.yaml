{{- $telemetry := .Values.telemetry }}
{{- if $telemetry.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "geomcp.metadataWith" (list . "roles" $telemetry.podMonitor.labels) | nindent 2 }}
spec:
  # The dashboard and the alerts select jobs whose names begin with "geomcp".
  jobLabel: app.kubernetes.io/name
  selector:
    {{- include "geomcp.anyOf" (list . "edge" "worker" "control" "ingest") | nindent 4 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if $telemetry.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "geomcp.metadataWith" (list . "alerts" $telemetry.alerts.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml"
    | replace "docs/runbook.md" $telemetry.alerts.runbookUrl
    | replace `job=~"geomcp.*"` (printf `job=~"geomcp.*", namespace=%q` .Release.Namespace)
    | trim | nindent 2 }}
{{- end }}
{{- if $telemetry.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "geomcp.metadataWith" (list . "dashboard" $telemetry.dashboard.labels) | nindent 2 }}
data:
  geomcp.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}

{{- /* (list $ COMPONENT LABELS) */}}
{{- define "geomcp.metadataWith" -}}
{{- merge (include "geomcp.metadata" (initial .) | fromYaml) (dict "labels" (last .)) | toYaml }}
{{- end }}
