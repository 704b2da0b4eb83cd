# docs/guides/deployment.md explains these. No value holds a secret: each is a reference to a Secret in the release's namespace.

image:
  # Build it with docker/Dockerfile, and push it to a registry of your own.
  repository: freshet
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

database:
  # jdbc:postgresql://HOST:5432/NAME. Required.
  url: ""
  # To read tables of this database in place, the role must own them, or be a member of the role that does.
  username: freshet
  passwordSecret: {name: "", key: password}
  # Where it is named, the server's certificate and host name are verified against it.
  caSecret: {name: "", key: ca.crt}

kafka:
  # Required where a source has topics, or a view has one.
  bootstrapServers: ""
  groupId: freshet
  sasl:
    # PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. Empty for none.
    mechanism: ""
    # The whole JAAS line, with the user and the password in it.
    jaasSecret: {name: "", key: sasl.jaas.config}
  tls:
    enabled: false
    # PEM. Without it, the JVM's own authorities are trusted.
    caSecret: {name: "", key: ca.crt}
    # A Secret with tls.crt and tls.key (PKCS #8), for a broker that asks for a client's certificate.
    clientSecret: ""

security:
  # Required. A user whose key is not in the Secret does not exist.
  secret: ""
  adminPasswordKey: admin-password
  viewerPasswordKey: viewer-password

# As under freshet.sources and freshet.views in the service's configuration. In place of a source's database.password
# or schema-registry.password, give passwordSecret: {name: NAME, key: password}.
# Views over tables in place need no source: see examples/in-place.yaml.
sources: {}
views: {}

# Any other property of the service, as in {freshet: {refresh: {threads: 8}}}. It wins over what the chart sets.
config: {}

# logstash, ecs or gelf; text for people.
logFormat: logstash
javaOptions: -Xmx256m -XX:+UseParallelGC -XX:+ExitOnOutOfMemoryError
extraEnv: []

resources:
  requests: {cpu: 500m, memory: 640Mi}
  limits: {memory: 640Mi}

podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
nodeSelector: {}
tolerations: []
affinity: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

service:
  type: ClusterIP
  port: 8080
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # The users' passwords travel with every request, so give it one.
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may call the service, beside the pods of its own namespace.
  from: []
  # Egress rules for PostgreSQL and Kafka; DNS is added. With none, egress is left open.
  egress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

alerts:
  enabled: false
  labels: {}
  lagRecords: 100000
  spilledEvents: 10000000
  stalenessSeconds: 300
  ageSeconds: 300
  retainedBytes: 5000000000

dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
