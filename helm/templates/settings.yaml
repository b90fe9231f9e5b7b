apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "geomcp.metadata" (list . "settings") | nindent 2 }}
data:
  settings.toml: |
    {{- include "geomcp.settings" . | trim | nindent 4 }}
