image:
  # Build the Dockerfile, and push the image where your cluster can pull it.
  repository: tripstitch
  # By default, the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any setting of docs/settings.md, by its name in a settings file. These are stored in a ConfigMap.
settings:
  kafkaBrokers: kafka:9092
  redisUrl: redis://redis:6379
  httpPort: 8080
  shutdownTimeoutMs: 25000

# Settings that are read from Secrets of yours, such as
#   redisPassword: { name: redis, key: password }
# The matchers' API and review page stay closed until httpToken or httpTokens is among them.
# httpTokens holds one NAME:SCOPE:SECRET a line: see docs/api.md.
secrets: {}

# For every pod: certificates, say, or a folder that holds a model.
volumes: []
volumeMounts: []

serviceAccount:
  # By default the chart makes one. It needs no rights in the cluster.
  existing: ''
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }

# Each role also takes settings (over those above), env, podAnnotations, podLabels, nodeSelector, tolerations,
# affinity and priorityClassName.
roles:
  ingest:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 1Gi }
    disruptionBudget: { enabled: true, maxUnavailable: 1 }
    # The target is the records behind, for each replica. Replicas past the number of partitions sit idle.
    autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 6, target: 50000 }
  trainer:
    # One trains at a time, under a lease. Matching goes on while none runs.
    replicas: 1
    resources:
      requests: { cpu: 500m, memory: 2Gi }
      limits: { memory: 4Gi }
    disruptionBudget: { enabled: false, maxUnavailable: 1 }
  matcher:
    replicas: 2
    # With `pool: memory`, every matcher holds the whole pool, and two indexes of it during a model swap.
    # With `pool: shared`, each holds its share, and httpToken must be among the secrets.
    resources:
      requests: { cpu: '1', memory: 4Gi }
      limits: { memory: 4Gi }
    disruptionBudget: { enabled: true, maxUnavailable: 1 }
    # The target is the cookies that wait to be matched, for each replica.
    autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 6, target: 20000 }

# Autoscaling needs KEDA, and a Prometheus that scrapes the ServiceMonitor below.
autoscaling:
  prometheusUrl: ''

monitoring:
  # These two need the Prometheus Operator. Give them the labels by which your Prometheus selects them.
  serviceMonitor: { enabled: false, interval: 15s, labels: {} }
  prometheusRule:
    enabled: false
    labels: {}
    # Where your on-call engineers can read docs/operations.md.
    runbookUrl: docs/operations.md
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: { grafana_dashboard: '1' }
