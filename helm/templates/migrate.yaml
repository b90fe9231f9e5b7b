{{- define "geomcp.migration" -}}
backoffLimit: 20
template:
  metadata:
    {{- include "geomcp.podMetadata" (list . "migrate") | nindent 4 }}
  spec:
    {{- include "geomcp.pod" (list . 65532 .Values.control) | nindent 4 }}
    restartPolicy: OnFailure
    containers:
      - {{ include "geomcp.container" (list . "migrate") | indent 8 | trim }}
        args: [migrate]
        resources: {{ toJson .Values.jobs.resources }}
    {{- include "geomcp.volumes" . | nindent 4 }}
{{- end }}
{{- $spec := include "geomcp.migration" . -}}
# No hook: one before the install would wait for a Postgres that is not made yet, and one after it
# for pods that wait for the schema. A Job cannot change, so each variant has a name of its own.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "geomcp.name" (list . "migrate") }}-{{ sha256sum $spec | trunc 8 }}
  labels:
    {{- include "geomcp.labels" (list . "migrate") | nindent 4 }}
spec:
  {{- $spec | nindent 2 }}
