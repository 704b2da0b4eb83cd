{{- with .Values.networkPolicy }}{{ if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "freshet.metadata" (list $ "" dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "freshet.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector: {}
        {{- with .from }}{{ toYaml . | nindent 8 }}{{ end }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}{{ end }}
