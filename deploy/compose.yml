# The whole stack on one machine. Every port is on loopback.
name: streamclust

x-streamclust: &streamclust
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    STREAMCLUST_KAFKA: kafka:19092
    STREAMCLUST_REDIS: redis://redis:6379
    STREAMCLUST_TOKEN: ${STREAMCLUST_TOKEN:?set it to a long secret; the page asks for it}
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  worker:
    <<: *streamclust
    restart: unless-stopped
    stop_grace_period: 45s
    ports: ["127.0.0.1:8080:8080"]

  # Reads the sources that `streamclust source add` names. A folder must be mounted here.
  collect:
    <<: *streamclust
    command: [collect]
    restart: unless-stopped
    healthcheck: {disable: true}

  # Subscribes to the invented sample and sends it. Sending it again changes nothing: its ids are known.
  feed:
    <<: *streamclust
    entrypoint: [sh, -c]
    command: [streamclust subscribe Barsukbank && streamclust feed /opt/streamclust/sample.jsonl]
    healthcheck: {disable: true}

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 20s
      retries: 12

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s
      retries: 24

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    secrets: [streamclust-token]

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD: ${STREAMCLUST_TOKEN}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/service.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  streamclust-token: {environment: STREAMCLUST_TOKEN}

volumes:
  kafka:
  redis:
  prometheus:
