{{- $wanted := dict "operatorToken" true "serviceToken" true "postgresPassword" .Values.postgres.bundled "natsPassword" .Values.nats.bundled }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (include "geomcp.name" (list . "credentials")) | dig "data" dict }}
{{- $data := dict }}
{{- range $credential, $isWanted := $wanted }}
{{- $secret := get $.Values.secrets $credential }}
{{- if and $isWanted (not $secret.name) }}
{{- /* The letter keeps a reader of settings from taking it for a number. */}}
{{- $_ := set $data $secret.key (print "g" (randAlphaNum 39) | b64enc) }}
{{- end }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "geomcp.metadata" (list . "credentials") | nindent 2 }}
  annotations:
    # The volumes outlive the release, and Postgres's is of no use without its password.
    helm.sh/resource-policy: keep
data:
  {{- mergeOverwrite $data $stored | toYaml | nindent 2 }}
{{- end }}
