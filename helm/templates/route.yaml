{{- $route := .Values.route }}
{{- /* Only these paths are public: never control's gRPC services, the probes or the metrics. */}}
{{- $paths := dict "edge" (list "/mcp" "/sse" "/messages" "/downloads" "/.well-known/oauth-protected-resource") "ingest" (list "/ingest") }}
{{- if $route.console }}
{{- $_ := set $paths "control" (list "/console" "/manage") }}
{{- end }}
{{- $grpcPath := "/geomcp.ingest.v1.IngestService" }}

{{- if eq $route.kind "gateway" }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "geomcp.metadata" (list . "public") | nindent 2 }}
  annotations: {{ toJson $route.annotations }}
spec:
  parentRefs: {{ toJson $route.gateway.parentRefs }}
  hostnames: [{{ quote $route.host }}]
  # Without "0s" Envoy cuts streams and uploads after 15 s.
  rules:
    {{- range $role, $prefixes := $paths }}
    - matches:
        {{- range $prefixes }}
        - path: {type: PathPrefix, value: {{ . }}}
        {{- end }}
      backendRefs: [{name: {{ include "geomcp.name" (list $ $role) }}, port: 8080}]
      timeouts: {request: 0s}
    {{- end }}
    - matches:
        - path: {type: PathPrefix, value: {{ $grpcPath }}}
      backendRefs: [{name: {{ include "geomcp.name" (list . "ingest") }}, port: 8081}]
      timeouts: {request: 0s}
{{- end }}

{{- if eq $route.kind "ingress" }}
{{- $secure := eq (include "geomcp.scheme" .) "https" | ternary "S" "" }}
{{- /* ingress-nginx speaks one protocol to all the backends of an Ingress. */}}
{{- range $protocol, $paths := dict "HTTP" $paths "GRPC" (dict "ingest" (list $grpcPath)) }}
{{- $annotations := dict }}
{{- range $name, $value := dict "backend-protocol" (print $protocol $secure) "proxy-buffering" "off" "proxy-request-buffering" "off" "proxy-body-size" "0" "proxy-read-timeout" "3600" "proxy-send-timeout" "3600" }}
{{- $_ := set $annotations (print "nginx.ingress.kubernetes.io/" $name) $value }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "geomcp.metadata" (list $ (lower $protocol)) | nindent 2 }}
  annotations:
    {{- mergeOverwrite $annotations $route.annotations | toYaml | nindent 4 }}
spec:
  {{- with $route.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $route.ingress.tlsSecret }}
  tls: [{hosts: [{{ quote $route.host }}], secretName: {{ quote . }}}]
  {{- end }}
  rules:
    - host: {{ quote $route.host }}
      http:
        paths:
          {{- range $role, $prefixes := $paths }}
          {{- range $prefixes }}
          - path: {{ . }}
            {{- /* ingress-nginx refuses a Prefix with a dot in it. */}}
            pathType: {{ contains "." . | ternary "ImplementationSpecific" "Prefix" }}
            backend:
              service: {name: {{ include "geomcp.name" (list $ $role) }}, port: {name: {{ lower $protocol }}}}
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
