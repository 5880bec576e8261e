# Kafka, the four services, Prometheus and Grafana, with every port published on loopback alone.
#
#   export TAMIS_REVIEW_TOKEN=$(openssl rand -hex 16)
#   docker compose up --build
#
# The review page is at http://localhost:8080 and the dashboard at http://localhost:3000. See docs/runbook.md.

name: tamis

x-service: &service
  image: tamis:local
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on: [kafka]
  volumes:
    - ./deploy/tamis.toml:/etc/tamis.toml:ro
  environment:
    TAMIS_KAFKA_BROKER: kafka:19092
    TAMIS_REVIEW_TOKEN: ${TAMIS_REVIEW_TOKEN:?set it to a secret of 16 characters or more}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 10s
    start_period: 120s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: SERVICES://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: SERVICES://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: SERVICES:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"

  mapper:
    <<: *service
    build: .
    command: serve mapper --config /etc/tamis.toml --host 0.0.0.0 --port 8080

  reducer:
    <<: *service
    command: serve reducer --config /etc/tamis.toml --host 0.0.0.0 --port 8080

  dedup:
    <<: *service
    command: serve dedup --config /etc/tamis.toml --host 0.0.0.0 --port 8080 --state /var/lib/tamis
    volumes:
      - ./deploy/tamis.toml:/etc/tamis.toml:ro
      - snapshots:/var/lib/tamis

  review:
    <<: *service
    command: serve review --config /etc/tamis.toml --host 0.0.0.0 --port 8080
    ports: ["127.0.0.1:8080:8080"]

  prometheus:
    image: prom/prometheus:v2.53.4
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      # Anyone on this machine may look; there is no account that could change anything.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tamis.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"

volumes:
  kafka:
  snapshots:
  prometheus:
