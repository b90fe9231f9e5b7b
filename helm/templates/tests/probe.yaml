apiVersion: v1
kind: Pod
metadata:
  name: {{ include "geomcp.name" (list . "test") }}
  {{- include "geomcp.podMetadata" (list . "test") | nindent 2 }}
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "geomcp.pod" (list . 65532 .Values.control) | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{ include "geomcp.container" (list . "test") | indent 6 | trim }}
      args:
        - probe
        - --edge={{ include "geomcp.name" (list . "edges") }}:8080
        {{- with .Values.edge }}
        {{- if eq (ternary .autoscaling.minReplicas .replicas .autoscaling.enabled | int) 1 }}
        - --allow-one-edge
        {{- end }}
        {{- end }}
      resources: {{ toJson .Values.jobs.resources }}
  {{- include "geomcp.volumes" . | nindent 2 }}
