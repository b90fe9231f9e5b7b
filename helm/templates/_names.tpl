{{/* A template that takes a list takes the root context first. */}}

{{/* Short enough for the suffixes that Kubernetes adds to a StatefulSet's revisions. */}}
{{- define "geomcp.fullname" -}}
{{- $name := contains "geomcp" .Release.Name | ternary .Release.Name (print .Release.Name "-geomcp") -}}
{{- if gt (len $name) 40 -}}
{{- printf "%s-%s" (trunc 31 $name | trimSuffix "-") (sha256sum $name | trunc 8) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{- define "geomcp.name" -}}
{{ include "geomcp.fullname" (first .) }}-{{ last . }}
{{- end }}

{{- define "geomcp.releaseSelector" -}}
app.kubernetes.io/name: geomcp
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "geomcp.selector" -}}
{{ include "geomcp.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* (list $ COMPONENT...): the pods of any of these components. */}}
{{- define "geomcp.anyOf" -}}
matchLabels:
  {{- include "geomcp.releaseSelector" (first .) | nindent 2 }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: {{ rest . | toJson }}}
{{- end }}

{{- define "geomcp.labels" -}}
{{- $root := first . -}}
{{ include "geomcp.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* (list $ COMPONENT): the metadata of an object that is named after its component. */}}
{{- define "geomcp.metadata" -}}
name: {{ include "geomcp.name" . }}
labels:
  {{- include "geomcp.labels" . | nindent 2 }}
{{- end }}
