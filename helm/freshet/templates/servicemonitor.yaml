{{- with .Values.serviceMonitor }}{{ if .enabled }}
# A ServiceMonitor takes even the user's name from a Secret.
apiVersion: v1
kind: Secret
metadata:
  {{- include "freshet.metadata" (list $ "-viewer" dict) | nindent 2 }}
stringData:
  username: viewer
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "freshet.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "freshet.selector" $ | nindent 6 }}
  endpoints:
    - port: http
      path: /actuator/prometheus
      interval: {{ .interval }}
      basicAuth:
        username: {name: {{ include "freshet.name" $ }}-viewer, key: username}
        password: {name: {{ $.Values.security.secret | quote }}, key: {{ $.Values.security.viewerPasswordKey | quote }}}
{{- end }}{{ end }}
