apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "faultline.name" . }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
data:
  faultline.yaml: |
    {{- include "faultline.settings" . | nindent 4 }}
