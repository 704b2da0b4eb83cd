# Not under the Service's selector, which would send it requests.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "freshet.name" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    {{- toYaml .Values.podSecurityContext | nindent 4 }}
  {{- with .Values.imagePullSecrets }}
  imagePullSecrets:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  containers:
    - name: test
      image: {{ include "freshet.image" . }}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
      env:
        - {name: ADDRESS, value: "http://{{ include "freshet.name" . }}:{{ .Values.service.port }}"}
        {{- include "freshet.secretVariable" (list "PASSWORD" .Values.security.secret .Values.security.adminPasswordKey false) | indent 8 }}
      # Passes if PostgreSQL answers, and no source has halted or is failing to read.
      command:
        - sh
        - -ec
        - |
          get() { curl --fail-with-body --silent --show-error --max-time 60 --user "admin:$PASSWORD" "$ADDRESS/actuator/$1"; }
          get health
          sources=$(get sources)
          echo "$sources"
          case "$sources" in *'"state":"HALTED"'* | *'"retrying":"'*) exit 1 ;; esac
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 32Mi}
