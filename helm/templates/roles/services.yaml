{{- range $name := list "edge" "control" "ingest" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "geomcp.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    {{- include "geomcp.selector" (list $ $name) | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
    {{- if eq $name "ingest" }}
    # The same listener. This port tells a gateway to speak HTTP/2 to it.
    - name: grpc
      port: 8081
      targetPort: http
      appProtocol: {{ eq (include "geomcp.scheme" $) "http" | ternary "kubernetes.io/h2c" "https" }}
    {{- end }}
{{- end }}
---
# Resolves to each edge's own address, so that `helm test` can tell them apart.
apiVersion: v1
kind: Service
metadata:
  {{- include "geomcp.metadata" (list . "edges") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "geomcp.selector" (list . "edge") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
