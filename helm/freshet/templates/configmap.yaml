apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "freshet.metadata" (list . "" dict) | nindent 2 }}
data:
  application.yaml: |
    {{- include "freshet.configuration" . | nindent 4 }}
