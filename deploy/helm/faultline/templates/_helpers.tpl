{{/* Short enough for a Service's suffix, and for the revision label that a StatefulSet gives its pod. */}}
{{- define "faultline.name" -}}
{{- ternary .Release.Name (printf "%s-faultline" .Release.Name) (contains "faultline" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "faultline.selector" -}}
app.kubernetes.io/name: faultline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "faultline.labels" -}}
{{ include "faultline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Not empty if the recorder runs. */}}
{{- define "faultline.records" -}}
{{- if dig "recorder" "enabled" true .Values.settings }}true{{ end -}}
{{- end -}}

{{- define "faultline.usesTls" -}}
{{- if and (include "faultline.records" .) (not .Values.telemetry.plaintext) }}true{{ end -}}
{{- end -}}

{{- define "faultline.settings" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- if include "faultline.records" . -}}
  {{- $recorder := $settings.recorder | default dict -}}
  {{- if or (hasKey $recorder "listen") (hasKey $recorder "plaintext") -}}
    {{- fail "The chart sets recorder.listen and recorder.plaintext. Use telemetry.tlsSecretName or telemetry.plaintext." -}}
  {{- end -}}
  {{- $listen := dict "host" "0.0.0.0" "port" 4318 -}}
  {{- if include "faultline.usesTls" . -}}
    {{- $_ := set $listen "tls" (dict "cert" "/etc/faultline-tls/tls.crt" "key" "/etc/faultline-tls/tls.key") -}}
  {{- end -}}
  {{- $_ := set $recorder "listen" $listen -}}
  {{- $_ := set $recorder "plaintext" .Values.telemetry.plaintext -}}
  {{- $_ := set $recorder "tokens" ($recorder.tokens | default (list (dict "name" "cluster" "token" "${TELEMETRY_TOKEN}"))) -}}
  {{- $_ := set $settings "recorder" $recorder -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end -}}
