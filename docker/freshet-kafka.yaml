# What kafka.yaml adds to freshet-slot.yaml.
spring:
  kafka:
    bootstrap-servers: kafka:9092

freshet:
  sources:
    shop:
      format: debezium-json
      topic-pattern: 'src\..*'
      transaction-topic: src.transaction
      database: {username: reader, password: reader}
