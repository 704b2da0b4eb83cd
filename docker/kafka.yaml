# Added to compose.yaml and slot.yaml, this takes the shop's changes through Debezium and Kafka.
services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # The transaction topic must have one partition.
      KAFKA_NUM_PARTITIONS: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 5s
      timeout: 20s
      retries: 30

  debezium:
    # Later releases are published in Debezium's own registry. Name one in DEBEZIUM_IMAGE.
    # This one has no publish.via.partition.root, so source.sql makes the publication.
    image: ${DEBEZIUM_IMAGE:-debezium/connect:3.0.0.Final}
    environment:
      BOOTSTRAP_SERVERS: kafka:9092
      GROUP_ID: connect
      CONFIG_STORAGE_TOPIC: connect.configs
      OFFSET_STORAGE_TOPIC: connect.offsets
      STATUS_STORAGE_TOPIC: connect.status
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

  connector:
    image: curlimages/curl:8.11.1
    command: [--fail-with-body, --silent, --retry, "60", --retry-delay, "2", --retry-all-errors, -X, PUT, --json, "@/connector.json",
              "http://debezium:8083/connectors/shop/config"]
    volumes:
      - ./connector.json:/connector.json:ro
    depends_on: [debezium]

  # Tells of the tables' partitions, once the connector streams.
  announce:
    image: postgres:17
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: postgres, PGDATABASE: shop}
    command:
      - sh
      - -ec
      - |
        until psql -Atc "SELECT 1 FROM pg_stat_replication WHERE state = 'streaming'" | grep -q 1; do sleep 1; done
        psql -c 'SELECT freshet_source.announce()'
    depends_on:
      connector: {condition: service_completed_successfully}

  freshet:
    environment:
      SPRING_PROFILES_ACTIVE: kafka
    volumes:
      - ./freshet-kafka.yaml:/app/config/application-kafka.yaml:ro
    depends_on:
      kafka: {condition: service_healthy}

volumes:
  kafka:
