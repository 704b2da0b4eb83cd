spring:
  datasource:
    url: jdbc:postgresql://postgres:5432/freshet
    username: freshet
    password: freshet
  kafka:
    bootstrap-servers: kafka:9092

freshet:
  sources:
    shop:
      format: debezium-json
      topic-pattern: 'src\..*'
      transaction-topic: src.transaction
      database: {url: 'jdbc:postgresql://postgres:5432/shop', username: reader, password: reader}
  views:
    daily_revenue:
      query: SELECT dt, count(*) AS orders, sum(amount) AS revenue FROM shop.orders GROUP BY dt
      partition-by: dt
