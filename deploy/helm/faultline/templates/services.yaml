{{- if include "faultline.records" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "faultline.name" . }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
spec:
  type: {{ .Values.telemetry.serviceType }}
  selector: {{- include "faultline.selector" . | nindent 4 }}
  ports:
    - name: telemetry
      port: 4318
      targetPort: telemetry
      appProtocol: {{ ternary "http" "https" .Values.telemetry.plaintext }}
    - name: otlp-grpc
      port: 4317
      targetPort: otlp-grpc
      appProtocol: {{ ternary "grpc" "tls" .Values.telemetry.plaintext }}
{{- end }}
{{- if eq .Values.slack.mode "http" }}
---
# Apart from telemetry, since this is the one that gets exposed.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "faultline.name" . }}-slack
  labels: {{- include "faultline.labels" . | nindent 4 }}
spec:
  selector: {{- include "faultline.selector" . | nindent 4 }}
  ports:
    - name: slack
      port: 3001
      targetPort: slack
{{- end }}
