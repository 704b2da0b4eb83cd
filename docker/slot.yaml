# Added to compose.yaml, this keeps the views in a second database of the server, freshet, and reads the shop through a replication slot.
services:
  postgres:
    command: [postgres, -c, wal_level=logical]
    volumes:
      - ./source.sql:/docker-entrypoint-initdb.d/2-source.sql:ro
      - ../src/main/resources/source/postgresql.sql:/docker-entrypoint-initdb.d/3-source-script.sql:ro

  freshet:
    volumes:
      - ./freshet-slot.yaml:/app/config/application.yaml:ro
