# A shop and Freshet on one machine, to try out. After ./mvnw package:
#   ADMIN_PASSWORD=... docker compose -f docker/compose.yaml up --build
# The views are in the shop's own database. With -f docker/slot.yaml as well, they are in another, and with -f docker/kafka.yaml after
# that, the changes go through Debezium and Kafka.
name: freshet

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: postgres
      POSTGRES_DB: shop
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/1-shop.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 2s
      retries: 60

  freshet:
    build: {context: .., dockerfile: docker/Dockerfile}
    image: freshet:0.3.0
    environment:
      FRESHET_SECURITY_ADMINPASSWORD: ${ADMIN_PASSWORD:?Set ADMIN_PASSWORD to a password for the user admin}
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./freshet.yaml:/app/config/application.yaml:ro
    restart: unless-stopped
    stop_grace_period: 90s
    depends_on:
      postgres: {condition: service_healthy}

volumes:
  postgres:
