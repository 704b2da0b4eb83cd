{{- with .Values.dashboard }}{{ if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "freshet.metadata" (list $ "-dashboard" .labels) | nindent 2 }}
data:
  freshet.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}{{ end }}
