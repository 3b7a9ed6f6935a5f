# A whole deployment on one machine, for trying tripstitch out. Every port is published on loopback only.
#   docker compose --profile demo up --build
name: tripstitch

x-tripstitch: &tripstitch
  build: .
  # conda-forge's libtensorflow, as the image pins it, is built for this platform.
  platform: linux/amd64
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  environment:
    TRIPSTITCH_KAFKA_BROKERS: kafka:19092
    TRIPSTITCH_REDIS_URL: redis://redis:6379
    TRIPSTITCH_HTTP_HOST: 0.0.0.0
    # With shared, set TRIPSTITCH_HTTP_TOKEN too. Matchers call each other by their containers' names.
    TRIPSTITCH_POOL: ${TRIPSTITCH_POOL:-memory}
    # Without it, a new deployment makes its own and keeps it on the control topic.
    TRIPSTITCH_USER_KEY_SECRET: ${TRIPSTITCH_USER_KEY_SECRET:-}
    # The API and the review page stay closed until you set this.
    TRIPSTITCH_HTTP_TOKEN: ${TRIPSTITCH_HTTP_TOKEN:-}
    TRIPSTITCH_HTTP_TOKENS: ${TRIPSTITCH_HTTP_TOKENS:-}
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

x-role: &role
  <<: *tripstitch
  restart: unless-stopped
  stop_grace_period: 35s
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:8080/readyz').then((response) => process.exit(response.ok ? 0 : 1))"
    interval: 10s
    timeout: 5s
    start_period: 5m

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ['127.0.0.1:9092:9092']
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # tripstitch creates its topics itself, because some of them must be compacted.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ['kafka:/var/lib/kafka/data']
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, 'kafka:19092']
      interval: 10s
      timeout: 20s
      start_period: 2m

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --appendonly, 'yes', --maxmemory-policy, noeviction]
    ports: ['127.0.0.1:6379:6379']
    volumes: ['redis:/data']
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  ingest:
    <<: *role
    command: [run, --role, ingest]

  trainer:
    <<: *role
    command: [run, --role, trainer]

  matcher:
    <<: *role
    command: [run, --role, matcher]
    # For `--scale matcher=4`, set API_PORTS=8080-8083.
    ports: ['127.0.0.1:${API_PORTS:-8080}:8080']

  traffic:
    <<: *tripstitch
    profiles: [demo]
    entrypoint: [bash, -o, pipefail, -c]
    command: ['tripstitch simulate --rate 50 | tripstitch produce -']

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/tripstitch/files/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ['127.0.0.1:3000:3000']
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_AUTH_BASIC_ENABLED: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tripstitch.json
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/tripstitch.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/tripstitch.yml:ro
      - ./helm/tripstitch/files/dashboard.json:/etc/grafana/dashboards/tripstitch.json:ro
    depends_on: [prometheus]

volumes:
  kafka:
  redis:
  prometheus:
