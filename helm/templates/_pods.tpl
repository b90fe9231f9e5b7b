{{/* (list $ USER PLACEMENT): what the restricted Pod Security level asks of a pod, and where it goes. */}}
{{- define "geomcp.pod" -}}
{{- $user := index . 1 -}}
automountServiceAccountToken: false
{{- /* A Service named geomcp-edge would inject GEOMCP_EDGE_PORT, among the settings. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ $user }}
  runAsGroup: {{ $user }}
  fsGroup: {{ $user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "geomcp.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "geomcp.spread" -}}
topologySpreadConstraints:
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "geomcp.selector" $ | nindent 8 }}
  {{- end }}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "geomcp.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "geomcp.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "geomcp.selector" . | nindent 6 }}
{{- end }}

{{/* Takes a `storage` value. Claims cannot change, so they carry no version label. */}}
{{- define "geomcp.claim" -}}
volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .className }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources: {requests: {storage: {{ .size }}}}
{{- end }}

{{/* (list $ COMPONENT): the metadata of a pod that runs geomcp. */}}
{{- define "geomcp.podMetadata" -}}
{{- $root := first . -}}
labels:
  {{- merge (include "geomcp.selector" . | fromYaml) $root.Values.podLabels | toYaml | nindent 2 }}
annotations:
  checksum/settings: {{ include "geomcp.settings" $root | sha256sum }}
  {{- with $root.Values.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* (list $ COMPONENT): all that containers of the geomcp image have in common. */}}
{{- define "geomcp.container" -}}
{{- $root := first . -}}
{{- $values := $root.Values -}}
name: {{ last . }}
image: {{ printf "%s:%s" $values.image.repository (default $root.Chart.AppVersion $values.image.tag) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{ include "geomcp.containerSecurity" . }}
env:
  {{- include "geomcp.env" . | nindent 2 }}
volumeMounts:
  - {name: settings, mountPath: /etc/geomcp, readOnly: true}
  - {name: tmp, mountPath: /tmp}
  {{- with $values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "geomcp.volumes" -}}
volumes:
  - name: settings
    configMap: {name: {{ include "geomcp.name" (list . "settings") }}}
  - name: tmp
    emptyDir: {sizeLimit: {{ .Values.scratchSize }}}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
